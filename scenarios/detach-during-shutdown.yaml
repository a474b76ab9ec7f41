description: >
  Two jobs share a volume on one client. One job is waiting out its shutdown delay when the other stops. The volume
  must stay attached until both jobs have ended.
tags: [claims, race]

known_bugs:
  - id: detach-during-shutdown
    at: stop-quick
  - id: 24130
    at: stop-quick

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  slow: {volumes: [data], shutdown_delay: 8s}
  quick: {volumes: [data]}

steps:
  - run: slow
  - run: quick
  # On a release with both bugs, this delay keeps the early unmount from overtaking the detach.
  - fault: {rpc: NodeUnpublishVolume, delay: 1s}
  - stop: slow
    wait: false
  - stop: quick
    id: stop-quick
  - expect_allocs: {slow: 0}
  - expect_claims: {data: 0}

teardown: true
