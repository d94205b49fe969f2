#!/bin/sh
# Structs from a header, by value and in an array.
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs" "$@" \
  -F job=@particles.json -F source=@particles.cl -F headers=@particle.h
