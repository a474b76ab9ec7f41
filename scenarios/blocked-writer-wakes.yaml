description: >
  A second writer is submitted while the first writer's volume is still being detached. The second writer must wait,
  and must be placed once the claim is free.
tags: [scheduler, claims, race]

known_bugs:
  - id: writer-stays-blocked
    at: placed

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  first: {volumes: [data], node: client-1}
  second: {volumes: [data], node: client-2}

steps:
  - run: first
  # Any update of a node wakes blocked jobs, so this waits out the updates that follow the clients' start.
  - expect_plugin: healthy
    throughout: 11s
  - fault: {rpc: ControllerUnpublishVolume, hold: detach}
  - stop: first
  - expect_held: detach
  - run: second
    expect: blocked
  - release: detach
  - expect_allocs: {second: 1}
    id: placed
    within: 8s

teardown: true
