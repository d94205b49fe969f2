#!/bin/sh
# Uploads a log with dates and gaps, appends an hour, kills the daemon, and asks a new one for the mean.
# Usage: lasting_log.sh FOLDER, which gets the two files and the data folder. CLSERVE names the program.
set -eu
work=${1:?name a folder to work in}
mkdir -p "$work"

start() {
  : >"$work/banner"
  "${CLSERVE:-clserve}" --data-dir "$work/data" --port 0 >"$work/banner" &
  daemon=$!
  until [ -s "$work/banner" ]; do
    kill -0 "$daemon"
    sleep 0.1
  done
  url=$(sed -n 's/^listening on \([^ ]*\).*/\1/p' "$work/banner")
}
trap 'kill "${daemon:-}"; wait' EXIT

api() {
  path=$1
  shift
  curl --silent --show-error --fail-with-body "${url%/}$path" "$@"
}

# A line a minute, from the hour $1 up to the hour $2. Each sensor fails now and then.
log() {
  awk -v from="$1" -v to="$2" 'BEGIN {
    print "time,temp,humidity"
    for (m = 60 * from; m < 60 * to; m++) {
      temp = m % 37 ? sprintf("%.2f", 18 - 6 * cos(m / 229)) : ""
      humidity = m % 53 ? 40 + m % 20 : "NA"
      printf "2025-06-01 %02d:%02d,%s,%s\n", m / 60, m % 60, temp, humidity
    }
  }'
}
log 0 23 >"$work/day.csv"
log 23 24 >"$work/hour.csv"
day='/v1/arrays/day?columns=temp,humidity&missing=nan'

start
echo "# Store 23 hours"
api "$day" -T "$work/day.csv"
echo "# Append the last one"
api "$day" -T "$work/hour.csv" -X POST

echo "# Kill the daemon, and start another"
kill -KILL "$daemon"
wait "$daemon" || true
start

echo "# The day's mean temperature"
api '/v1/jobs?format=csv' -F op=eval --form-string 'expr=nanmean(day["temp"])'
