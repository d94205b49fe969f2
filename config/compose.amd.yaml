# Through rusticl, which Mesa has for AMD since Debian 13.
#   RENDER_GID=$(stat -c %g /dev/dri/renderD128) docker compose -f config/compose.amd.yaml up --build
name: clserve
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build:
      context: ..
      args: {DRIVER: mesa, BASE: "debian:trixie-slim"}
    environment:
      RUSTICL_ENABLE: radeonsi
    devices: [/dev/dri]
    group_add: ["${RENDER_GID:?set it to what stat -c %g /dev/dri/renderD128 prints}"]
volumes:
  data:
