#!/bin/sh
# A tour of the API with curl. CLSERVE_URL names the daemon, and CLSERVE_TOKEN its token if it has one.
set -eu
url=${CLSERVE_URL:-http://localhost:8642}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

api() {
  path=$1
  shift
  curl --silent --show-error --fail-with-body ${CLSERVE_TOKEN:+--oauth2-bearer "$CLSERVE_TOKEN"} "$url$path" "$@"
}

echo "# Add two lists"
api /v1/jobs -d '{"op":"vector_add","a":[1,2,3],"b":[10,20,30]}'

echo "# Sum one column of a spreadsheet, and get only the result"
printf 'time,volts\n09:00,0.1\n09:01,0.2\n09:02,0.3\n' >"$work/readings.csv"
api '/v1/jobs?format=csv' -F op=sum -F a=@"$work/readings.csv" -F a.column=volts

echo "# Send an array once, then compute on it by name"
api '/v1/arrays/example-volts?column=volts' -T "$work/readings.csv"
api '/v1/jobs?format=csv' -F op=argmax -F a.array=example-volts
api '/v1/jobs?format=csv' -F op=max -F a.array=example-volts
api /v1/arrays/example-volts -X DELETE

echo "# Keep two columns of a log that has gaps, and use one by its name"
printf 'time,temp,rain\n09:00,20.5,0\n09:01,,0.2\n09:02,21.5,NA\n' >"$work/log.csv"
api '/v1/arrays/example_day?columns=temp,rain&missing=nan' -T "$work/log.csv"
api '/v1/jobs?format=csv' -F op=eval -F 'expr=nanmean(example_day["temp"])'
api /v1/arrays/example_day -X DELETE

echo "# Queue a job, wait for it, and read a slice of its output"
job=$(api /v1/jobs -H 'Prefer: respond-async' -D - -o /dev/null \
  -d '{"op":"vector_add","a":{"generate":"range","n":1000000},"b":0.5}' | sed -n 's/^Location: //p' | tr -d '\r')
api "$job?wait=60"
api "$job/outputs/result?offset=999998"
