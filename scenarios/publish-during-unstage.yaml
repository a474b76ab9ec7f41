description: >
  A job starts while the volume that it needs is being unstaged on the same client. The client must wait for the
  unstage to end, and then stage the volume again.
tags: [race, staging]

known_bugs:
  - id: 26832
    at: run-second

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - fault: {rpc: NodeUnstageVolume, hold: unstage}
  - stop: first
    wait: false
  - expect_held: unstage
  - run: second
    id: run-second
    wait: false
  - expect_calls: {rpc: ControllerPublishVolume, code: OK, count: 2}
  - expect_calls: {rpc: NodePublishVolume, count: 1}
    throughout: 2s
  - release: unstage
  - expect_allocs: {second: 1}

teardown: true
