description: >
  The first of a job's three `per_alloc` volumes does not exist. The two allocations that have their volumes must run.
tags: [volumes]

known_bugs:
  - id: 28285
    at: two

distinct_values: true
volumes:
  data[0]: {later: true}
  data[1]: {}
  data[2]: {}

jobs:
  db: {volumes: [data], count: 3, per_alloc: true}

steps:
  - run: db
    wait: false
  - expect_allocs: {db: 2}
    id: two
    within: 15s
  - stop: db

teardown: true
