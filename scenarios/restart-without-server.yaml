description: >
  A client restarts while a job runs on it and no server answers. The volume is still mounted, so the job must keep
  running without claiming the volume again.
tags: [restart, claims, fault]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

known_bugs:
  - id: 13028/restart
    at: restart

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - kill: server-1
  - restart: client-1
    id: restart
  - expect_allocs: {web: 1}
    throughout: 8s
  - start: server-1
  - expect_allocs: {web: 1}
    throughout: 2s
    within: 10s

teardown: true
