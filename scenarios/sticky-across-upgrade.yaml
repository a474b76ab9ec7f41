description: >
  A job keeps its claim on a sticky host volume while the server and the client are upgraded.
tags: [host-volumes, upgrade]
requires: {from: ">=1.10"}

known_bugs:
  - id: sticky-claim-not-saved

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], sticky: true}

steps:
  - run: web

upgraded:
  - restart_job: web

teardown: true
