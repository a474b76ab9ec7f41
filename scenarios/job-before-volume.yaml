description: >
  A job that is submitted before its volume exists waits, and is placed once the volume is created.
tags: [scheduler, volumes]

known_bugs:
  - id: 25245
    at: placed

distinct_values: true
volumes:
  data: {later: true}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
    expect: blocked
  # Any update of a node wakes blocked jobs, so this waits out the updates that follow the client's start.
  - expect_plugin: healthy
    throughout: 11s
  - create: data
  - expect_allocs: {web: 1}
    id: placed
    within: 8s

teardown: true
