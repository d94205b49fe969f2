#!/bin/sh
# A sum in two launches of one kernel, with the work-group size swept.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@two_pass_sum.json -F source=@two_pass_sum.cl
