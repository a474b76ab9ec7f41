description: >
  A client that holds a single-writer claim dies and is purged. Garbage collection must free the claim.
tags: [claims, fault]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/25349
    description: The claim is never freed, and the leader retries in a busy loop.
    server: {fixed_in: [1.8.12, 1.9.8, 1.10.0]}
    checks: [claims/leaked]
    at: gc

cluster: {clients: 2}

plugin: {needs: controller-publish}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-2}

steps:
  - run: web
  - kill: client-2
  - purge_node: client-2
    wait: false
  - expect_allocs: {web: 0}
  - gc: force
    id: gc
