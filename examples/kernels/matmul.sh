#!/bin/sh
# Finds the fastest tile size whose product agrees with the plain kernel's.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@matmul.cl \
  -F kernel=tiled -F reference=plain \
  -F 'global=[200,200]' -F round_up=true -F args.n=200 \
  -F 'args.a={"generate":"random","n":40000,"seed":1}' \
  -F 'args.b={"generate":"random","n":40000,"seed":2}' \
  -F 'args.c.out=[200,200]' -F args.c.rtol=1e-5 \
  -F 'sweep.defines.TILE=[4,8,16]'
