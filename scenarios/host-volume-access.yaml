description: >
  A dynamic host volume is for its own namespace alone. One for a single writer admits readers beside it, and the next
  writer only once the first has stopped.
tags: [host-volumes, namespaces, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

volumes:
  data: {host: mkdir, access: single-node-single-writer}
  team-a/data: {host: mkdir, later: true}

jobs:
  web: {volumes: [data], shutdown_delay: 3s}
  rival: {volumes: [data]}
  reader: {volumes: [data], read_only: true}
  team-a/web: {volumes: [data]}

steps:
  - run: web
  - run: reader
  - {run: team-a/web, expect: blocked, reason: missing compatible host volumes}
  - {create: team-a/data, expect: refused}
  - {run: rival, expect: blocked, reason: missing compatible host volumes}
  - {stop: web, wait: false}
  - run: rival

teardown: true
