description: >
  Garbage collection is forced while a stopped job waits out its shutdown delay. The job's volume must stay mounted
  until the task has ended.
tags: [claims, race]
# On a server with bug 24456, forced garbage collection skips records as recent as this scenario's.
requires: {server: {without_bug: 24456}}

known_bugs:
  - id: 24130
    at: gc
  - id: stopping-task-collected
    at: gc
    server: {without_bug: 24130}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 10s}

steps:
  - run: web
  - stop: web
    wait: false
  # Otherwise the client's news of the shutdown would race with the collection.
  - expect_claims: {data: 1}
    throughout: 2s
  - gc: force
    id: gc
  - expect_allocs: {web: 0}
  - expect_claims: {data: 0}

teardown: true
