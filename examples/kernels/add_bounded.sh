#!/bin/sh
# Where a small job's time goes, from a cold build on: see `profile.stages`.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@add_bounded.cl \
  -F global=1024 -F local=64 -F round_up=true -F rebuild=true -F inline=8 \
  -F 'args.a={"generate":"range","n":1024}' \
  -F 'args.b={"generate":"range","n":1024,"step":2}' \
  -F args.n=1024 \
  -F args.c.out=1024 -F 'args.c.expect={"generate":"range","n":1024,"step":3}'
