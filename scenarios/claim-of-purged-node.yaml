description: >
  A client that holds a single-writer claim dies and is purged. Garbage collection must free the claim.
tags: [claims, fault]

known_bugs:
  - id: 25349
    at: gc
  - id: claim-gc-refused
    at: gc

cluster: {clients: 2}

plugin: {needs: controller-publish}

distinct_values: true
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
  - api: GET /v1/plugin/csi/fake
    eventually: true
    expect:
      json:
        keys(Nodes): ['{{ nodes["client-1"].id }}']
        NodesHealthy: 1
  - gc: force
    id: gc

teardown: true
