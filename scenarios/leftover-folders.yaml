description: >
  Once a job has stopped and its volume is unmounted, the folders that the client made for it are gone.
tags: [staging]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/20544
    description: Empty folders stay under `staging` and `per-alloc` for every volume and allocation that a client has had.
    checks: [expectation/tree]
    at: folders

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
