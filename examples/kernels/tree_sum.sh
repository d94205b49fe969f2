#!/bin/sh
# A reduction in local memory: 1,024 ones give eight sums of 128.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@tree_sum.cl \
  -F global=1024 -F local=128 \
  -F 'args.data={"generate":"fill","n":1024,"value":1}' \
  -F args.sums.out=8 -F args.scratch.local=128
