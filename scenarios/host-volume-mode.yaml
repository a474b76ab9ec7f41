description: >
  A task can write to a volume that `mkdir` has made with the mode 777.
tags: [host-volumes]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - id: 27068

volumes:
  data: {host: mkdir, parameters: {mode: "0777"}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web

teardown: true
