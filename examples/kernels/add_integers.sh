#!/bin/sh
# Integers, in work-groups of 1,000, which is no power of two.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F op=kernel -F source=@add_integers.cl \
  -F global=10000 -F local=1000 \
  -F 'args.a={"generate":"range","n":10000}' \
  -F 'args.b={"generate":"range","n":10000}' \
  -F args.c.out=10000 -F 'args.c.expect={"generate":"range","n":10000,"step":2}'
