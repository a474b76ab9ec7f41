description: >
  Garbage collection is forced after a client has told the servers that a task is waiting out its shutdown delay. The
  servers must keep the allocation for as long as its task has the volume.
tags: [claims]
# A server with bug 24130 unmounts the volume first, which gc-during-shutdown shows.
requires: {server: {without_bug: [24130, 24456]}}

known_bugs:
  - id: stopping-task-collected
    at: gc

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 15s}

steps:
  - run: web
  - stop: web
    wait: false
  # A client sends its news of an allocation within a second.
  - expect_claims: {data: 1}
    throughout: 3s
  - gc: force
    id: gc
  - expect_allocs: {web: 0}
  - expect_claims: {data: 0}

teardown: true
