#!/bin/sh
# 500 steps of a stencil, on two buffers that never leave the device.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@heat.json -F source=@heat.cl
