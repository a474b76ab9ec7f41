description: >
  Publishing a volume fails once. The failed allocation must leave nothing staged or claimed, and the allocation that
  replaces it must run.
tags: [fault, staging]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: NodePublishVolume, error: INTERNAL, times: 1}
  - run: web
    id: run
    expect: failed
  - stop: web
  - expect_mounts: {client-1: []}
  - run: web

teardown: true
