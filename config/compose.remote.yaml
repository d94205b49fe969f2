# One clserve in front of two PoCL-Remote servers. To use other machines, run pocld on each, name them
# below, and remove the two servers here.
#   docker compose -f config/compose.remote.yaml up --build
name: clserve
x-build: &build
  context: ..
  target: remote
  args: {DRIVER: none}
x-server: &server
  build: *build
  entrypoint: [pocld, -a, 0.0.0.0, -p, "10998"]
  networks: [servers] # pocld runs anyone's code, so only clserve may reach it
  healthcheck:
    test: [CMD, grep, -q, ":2AF6 00000000:0000 0A", /proc/net/tcp] # listening on 10998
    interval: 2s
  init: true
  cap_drop: [ALL]
  restart: unless-stopped
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build: *build
    environment:
      POCL_DEVICES: remote remote
      POCL_REMOTE0_PARAMETERS: first:10998/0
      POCL_REMOTE1_PARAMETERS: second:10998/0
    networks: [default, servers]
    depends_on:
      first: {condition: service_healthy}
      second: {condition: service_healthy}
  first: *server
  second: *server
networks:
  servers: {internal: true}
volumes:
  data:
