# The host needs NVIDIA's driver and Container Toolkit.
#   docker compose -f config/compose.nvidia.yaml up --build
name: clserve
services:
  clserve:
    extends: {file: compose.yaml, service: clserve}
    build:
      context: ..
      args: {DRIVER: none}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu, compute, utility]}
volumes:
  data:
