#!/bin/sh
# First contact: the greeting comes back in `stdout`.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@hello.cl
