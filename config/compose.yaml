# clserve on the CPU, through PoCL. The other compose files add a GPU to this one.
#   docker compose -f config/compose.yaml up
name: clserve
services:
  clserve:
    build: ..
    ports: ["8642:8642"]
    volumes: ["data:/data"]
    environment:
      CLSERVE_DATA_DIR: /data # stored arrays last as long as the volume
      CLSERVE_TOKEN: ${CLSERVE_TOKEN:-} # if empty, the log shows one
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 40s # running jobs may end first
    restart: unless-stopped
volumes:
  data:
