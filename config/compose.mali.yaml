# LIBMALI is the library on the host, which matches its kernel driver. The firmware stays on the host.
#   LIBMALI=/usr/lib/aarch64-linux-gnu/libmali.so.1 MALI_GID=$(stat -c %g /dev/mali0) \
#     docker compose -f config/compose.mali.yaml up --build
name: clserve
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build:
      context: ..
      args: {DRIVER: none}
    devices: [/dev/mali0, /dev/dri, /dev/dma_heap]
    group_add: ["${MALI_GID:?set it to what stat -c %g /dev/mali0 prints}"]
    volumes: ["${LIBMALI:?set it to the path of libmali}:/usr/lib/libmali.so.1:ro"]
volumes:
  data:
