# Through Debian 13's rusticl, which also knows Meteor Lake and later GPUs.
#   RENDER_GID=$(stat -c %g /dev/dri/renderD128) docker compose -f config/compose.intel-mesa.yaml up --build
name: clserve
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build:
      context: ..
      args: {DRIVER: mesa, BASE: "debian:trixie-slim"}
    environment:
      RUSTICL_ENABLE: iris
    devices: [/dev/dri]
    group_add: ["${RENDER_GID:?set it to what stat -c %g /dev/dri/renderD128 prints}"]
volumes:
  data:
