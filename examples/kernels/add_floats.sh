#!/bin/sh
# A board's speed: a million float32 additions, checked and timed.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@add_floats.cl \
  -F global=1048576 -F local=256 -F repeat=10 \
  -F 'args.a={"generate":"range","n":1048576}' \
  -F 'args.b={"generate":"range","n":1048576,"step":2}' \
  -F args.c.out=1048576 -F 'args.c.expect={"generate":"range","n":1048576,"step":3}'
