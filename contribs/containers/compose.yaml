# On the head:  docker compose up master
# On each node: SLUICE_HEAD=head SLUICE_KEY=/path/to/munge.key docker compose up compute
# The key is /etc/slurm/munge.key in the master's container. Users and their files are the host's.
x-host: &host
  network_mode: host
  uts: host
  restart: unless-stopped

services:
  master:
    <<: *host
    build: {context: ../.., dockerfile: contribs/containers/Containerfile, target: master}
    volumes:
      - configuration:/etc/slurm
      - state:/var/lib/sluice
      - /home:/home
      - /etc/passwd:/etc/passwd:ro
      - /etc/group:/etc/group:ro

  compute:
    <<: *host
    build: {context: ../.., dockerfile: contribs/containers/Containerfile, target: compute}
    command: ["${SLUICE_HEAD:-head}", "--key=/run/secrets/munge.key"]
    volumes:
      - ${SLUICE_KEY:-./munge.key}:/run/secrets/munge.key:ro
      - /home:/home
      - /etc/passwd:/etc/passwd:ro
      - /etc/group:/etc/group:ro

volumes:
  configuration:
  state:
