description: >
  Garbage collection is forced only once a stopped job has waited out its shutdown delay. This is the workaround for
  the bugs of gc-during-shutdown and gc-of-stopping-task.
tags: [volumes, workaround]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 10s}

steps:
  - run: web
  - stop: web
  - gc: force
  - expect_claims: {data: 0}

teardown: true
