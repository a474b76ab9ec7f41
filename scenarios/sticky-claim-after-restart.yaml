description: >
  A sticky claim lives through the restart of a server that starts from a snapshot.
tags: [host-volumes, restart]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: sticky-claim-not-saved, at: restart}

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], sticky: true}

steps:
  - run: web
  - {restart: server-1, id: restart}

teardown: true
