description: >
  A writer is submitted while the last one's volume is still being detached. It waits, and is placed once the claim is free.
tags: [scheduler, claims, race]

known_bugs:
  - id: writer-stays-blocked
    description: Freeing a claim does not wake the job that waits for it, which stays blocked though the volume is unused.
    server: {since: 1.6.0}
    checks: [expectation/job]
    at: placed

cluster: {clients: 2}

volumes:
  data: {access: single-node-writer}

jobs:
  first: {volumes: [data], node: client-1}
  second: {volumes: [data], node: client-2}

steps:
  - run: first
  # Any update of a node wakes blocked jobs, so those that follow the clients' start must be over first.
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
