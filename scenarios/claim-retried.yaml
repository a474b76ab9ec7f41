description: >
  A single-writer job is replaced while its old allocation is still shutting down, and later the controller says that
  the volume is still attached elsewhere. Each time the new allocation must wait, claim again, and run.
tags: [claims, fault]

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}
  logs: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 3s}
  late: {volumes: [logs]}

steps:
  - run: web
  - stop: web
    wait: false
  - run: web
  - api: GET /v1/job/web/allocations
    expect:
      json:
        sort([].ClientStatus): [complete, running]
  - fault: {rpc: ControllerPublishVolume, volume: logs, error: FAILED_PRECONDITION, times: 1}
  - run: late
  - api: GET /v1/job/late/allocations
    expect:
      json:
        "[].ClientStatus": [running]

teardown: true
