#!/bin/sh
# A build error: `diagnostics` gives its line.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@typo.cl
