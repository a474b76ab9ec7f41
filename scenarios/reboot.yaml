description: >
  A client's machine loses power and comes back. Its allocations must run again with their volumes and their data.
tags: [restart, fault, claims]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

known_bugs:
  - id: claim-skips-attach
    at: reboot
    checks: [delivery/publish-context]
  - {id: 28274, at: reboot}
  - {id: alloc-unmounted-by-reboot, at: reboot, checks: [alloc-dir/not-mounted]}

distinct_values: true
volumes:
  data: {access: single-node-writer}
  own[0]: {}

jobs:
  web: {volumes: [data]}
  queue: {volumes: [own], per_alloc: true}

steps:
  - run: web
  - run: queue
  - reboot: client-1
    id: reboot
  - expect_allocs: {web: 1, queue: 1}
  # Neither allocation has failed and been replaced.
  - api: GET /v1/job/web/allocations
    expect: {json: {"[].ClientStatus": [running]}}
  - api: GET /v1/job/queue/allocations
    expect: {json: {"[].ClientStatus": [running]}}

teardown: true
