description: >
  A group with a sticky volume for one writer is scaled up, and the new allocation gets the other client's volume.
tags: [host-volumes, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 27470, at: scale}

cluster: {clients: 2}

volumes:
  data: {host: mkdir, access: single-node-single-writer}

jobs:
  web: {volumes: [data], sticky: true}

steps:
  - run: web
  - {scale: web, count: 2, within: 10s, id: scale}

teardown: true
