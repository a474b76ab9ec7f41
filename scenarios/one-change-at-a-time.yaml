description: >
  Two jobs take turns with a volume on one client, and every call is slow. Each start and stop finishes before the next
  begins. This is the workaround for the races of unstage-during-publish, publish-during-unstage, late-detach,
  detach-during-shutdown and detach-before-unstage.
tags: [staging, fault, workaround]

plugin: {layout: split}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  slow: {volumes: [data], node: client-1, shutdown_delay: 3s}
  quick: {volumes: [data], node: client-1}

steps:
  - fault: {rpc: NodeStageVolume, delay: 1s}
  - fault: {rpc: NodePublishVolume, delay: 1s}
  - fault: {rpc: NodeUnpublishVolume, delay: 1s}
  - fault: {rpc: NodeUnstageVolume, delay: 1s}
  - fault: {rpc: ControllerUnpublishVolume, delay: 3s}
  - run: slow
  - run: quick
  - stop: slow
  - stop: quick
  - run: quick
  - expect_allocs: {quick: 1}
    throughout: 3s

teardown: true
