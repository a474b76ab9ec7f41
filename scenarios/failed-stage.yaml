description: >
  Staging a volume fails once. The allocation must fail with that error, without publishing the empty staging folder,
  and the allocation that replaces it must run.
tags: [fault, staging]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: NodeStageVolume, error: INTERNAL, times: 1}
  - {run: web, expect: failed, reason: injected}
  - stop: web
  - expect_mounts: {client-1: []}
  - run: web

teardown: true
