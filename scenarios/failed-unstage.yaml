description: >
  Unstaging a volume fails for a while. Nomad must try again, and detach the volume only when it has been unstaged.
tags: [fault, staging]

known_bugs:
  - id: claim-freed-while-mounted
    checks: [protocol/unstage-before-detach, expectation/calls]
    at: stop

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnstageVolume, error: INTERNAL}
  - stop: web
    id: stop
  - expect_calls: {rpc: NodeUnstageVolume, code: INTERNAL}
  - expect_calls: {rpc: ControllerUnpublishVolume, count: 0}
    throughout: 3s
  - heal: all

teardown: true
