#!/bin/sh
# Saves a nearest-neighbour function and a kernel, restarts under --no-kernels, and calls both with a `call` token.
# Usage: publish.sh FOLDER, which gets the tokens and the data folder. CLSERVE names the program.
set -eu
work=${1:?name a folder to work in}
mkdir -p "$work"

new_token() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }
admin=$(new_token)
shop=$(new_token)
(umask 077 && printf 'admin %s owner\ncall %s web shop\n' "$admin" "$shop" >"$work/tokens")

start() {
  : >"$work/banner"
  "${CLSERVE:-clserve}" --data-dir "$work/data" --tokens "$work/tokens" --port 0 "$@" >"$work/banner" &
  daemon=$!
  until [ -s "$work/banner" ]; do
    kill -0 "$daemon"
    sleep 0.1
  done
  url=$(sed -n 's/^listening on \([^ ]*\).*/\1/p' "$work/banner")
}
trap 'kill "${daemon:-}"; wait' EXIT

api() {
  token=$1 path=$2
  shift 2
  curl --silent --show-error --fail-with-body --oauth2-bearer "$token" "${url%/}$path" "$@"
}

start
echo "# The owner stores three products' features and prices, and saves two functions"
api "$admin" '/v1/arrays/catalogue?dtype=float32' -X PUT -d '[[0, 0, 1], [0.5, 0.5, 0], [1, 0, 0]]'
api "$admin" '/v1/arrays/prices?dtype=float32' -X PUT -d '[4.5, 12.25, 8]'
api "$admin" /v1/functions/nearest -X PUT -d '{
  "op": "eval", "description": "The product whose features are nearest to q",
  "expr": "argmin(sum((rows - q)**2, axis=1))",
  "args": {"rows": {"array": "catalogue", "shape": ["products", 3]},
           "q": {"input": {"dtype": "float32", "shape": [3]}}}}'
api "$admin" /v1/functions/quote -X PUT -F source=@- -F 'job={
  "op": "kernel", "description": "The price of each item, which must be a product, less a discount",
  "global": "n", "round_up": true, "require": ["max(items) < len(table)"],
  "args": {"table": {"array": "prices"},
           "items": {"input": {"dtype": "uint32", "shape": ["n"]}},
           "discount": {"input": {"dtype": "float32", "min": 0, "max": 0.5, "default": 0}},
           "due": {"out": "n"}}}' <<'SOURCE'
kernel void quote(global const float* table, global const uint* items, float discount, global float* due, uint n) {
  size_t i = get_global_id(0);
  if (i < n) due[i] = table[items[i]] * (1 - discount);
}
SOURCE

echo "# Restart, and take no more kernels from anyone"
kill "$daemon"
wait "$daemon"
start --no-kernels

echo "# The shop may not read the prices"
api "$shop" /v1/arrays/prices && exit 1
echo "# But it may call both functions"
api "$shop" '/v1/functions/nearest?format=csv' -F 'q=[0.6, 0.4, 0.1]'
api "$shop" '/v1/functions/quote?format=csv' -F 'items=[1, 0]' -F discount=0.25
