#!/bin/sh
# Solves a linear system, in rounds that go on until they change nothing.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@jacobi.json -F source=@jacobi.cl
