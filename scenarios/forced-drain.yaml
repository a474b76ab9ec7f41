description: >
  A client is drained by force under a job that stops slowly. The volume must be unmounted before another client has it.
tags: [drain, claims]
requires: {server: {without_bug: 14348}}

known_bugs:
  - {id: 22192, at: drain}

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 5s}

steps:
  - run: web
  - {drain: client of web, by_force: true, id: drain}
  - expect_allocs: {web: 1}

teardown: true
