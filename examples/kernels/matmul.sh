#!/bin/sh
# Finds the work per item with the most GFLOP/s whose product agrees with the plain kernel's.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@matmul.json -F source=@matmul.cl
