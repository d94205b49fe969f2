#!/bin/sh
# Vector types: sizes count scalars, so 256 work-items take 1,024 floats.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@add_lanes.cl \
  -F global=256 -F local=64 -F inline=8 \
  -F 'args.a={"generate":"range","n":1024}' \
  -F 'args.b={"generate":"range","n":1024,"step":2}' \
  -F args.offset=0.5 \
  -F args.c.out=1024 -F 'args.c.expect={"generate":"range","n":1024,"start":0.5,"step":3}'
