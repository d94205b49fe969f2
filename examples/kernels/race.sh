#!/bin/sh
# A data race, which `sanitize` finds at its line. The daemon's machine needs Oclgrind.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@race.cl -F sanitize=true \
  -F global=8 -F local=8 \
  -F 'args.data=[1,2,3,4,5,6,7,8]' -F args.sums.out=1 -F args.scratch.local=8
