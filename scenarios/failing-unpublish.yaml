description: >
  Unpublishing a single-writer volume keeps failing on one client. The volume must stay attached and claimed, so that
  no other client mounts it meanwhile.
tags: [claims, fault]

known_bugs:
  - id: claim-freed-while-mounted
    at: stop-first

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  first: {volumes: [data], node: client-1}
  second: {volumes: [data], node: client-2}

steps:
  - run: first
  - fault: {rpc: NodeUnpublishVolume, error: INTERNAL}
  - stop: first
    id: stop-first
  - expect_calls: {rpc: NodeUnpublishVolume, code: INTERNAL}
  - run: second
    wait: false
  - expect_calls: {rpc: NodePublishVolume, node: client-2, count: 0}
    throughout: 3s

teardown: true
