#!/bin/sh
# Sorts 65,536 numbers with 136 launches, in two nested loops.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@bitonic.json -F source=@bitonic.cl
