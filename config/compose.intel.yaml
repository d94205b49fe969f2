# Through Debian 12's driver. For Meteor Lake and later GPUs, use compose.intel-mesa.yaml.
#   RENDER_GID=$(stat -c %g /dev/dri/renderD128) docker compose -f config/compose.intel.yaml up --build
name: clserve
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build:
      context: ..
      args: {DRIVER: intel}
    devices: [/dev/dri]
    group_add: ["${RENDER_GID:?set it to what stat -c %g /dev/dri/renderD128 prints}"]
volumes:
  data:
