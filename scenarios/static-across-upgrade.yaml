description: >
  Jobs keep their tasks, their own mounts and a static host volume while the server and the client are upgraded. On mixed
  versions and afterwards, a new allocation finds what the last one wrote.
tags: [host-volumes, upgrade]

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files]}
  reader: {volumes: [files], read_only: true}

steps:
  - run: web
  - run: reader

mixed:
  - stop: web
  - run: web

upgraded:
  - restart_alloc: reader
  - stop: web
  - gc: force
  - run: web

teardown: true
