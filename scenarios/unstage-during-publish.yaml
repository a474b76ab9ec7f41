description: >
  One job stops while a second job is publishing the same volume on the same client. The volume must stay staged for
  the second job.
tags: [race, staging]

known_bugs:
  - id: 20424
    at: stop-first

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - fault: {rpc: NodePublishVolume, hold: publish}
  - run: second
    wait: false
  - expect_held: publish
  - stop: first
    id: stop-first
  - expect_calls: {rpc: NodeUnstageVolume, count: 0}
    throughout: 2s
  - release: publish
  - expect_allocs: {second: 1}

teardown: true
