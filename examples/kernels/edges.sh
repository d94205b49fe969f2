#!/bin/sh
# Answers with a picture's edges as a PNG: ./edges.sh -o /tmp/edges.png
cd "$(dirname "$0")" || exit
curl -sS "${CLSERVE_URL:-http://localhost:8642}/v1/jobs?format=png" "$@" \
  -F job=@edges.json -F source=@edges.cl -F args.photo=@shapes.npy
