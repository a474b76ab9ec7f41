description: >
  Once a job has stopped and its volume is unmounted, the client must remove the folders that it made for the volume.
tags: [staging]

known_bugs:
  - id: 20544
    at: folders

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
  - expect_tree: {client-1: []}
    id: folders
    within: 8s

teardown: true
