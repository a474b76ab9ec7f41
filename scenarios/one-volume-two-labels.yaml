description: >
  A job asks for one volume in two `volume` blocks, and for another under a label that is not its ID. Its task must have
  the right volume at each of the three mounts.
tags: [volumes, claims]

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}
  logs: {}

jobs:
  web: {volumes: {state: data, cache: data, data: logs}}

steps:
  - run: web
  - expect_claims: {data: 1, logs: 1}

teardown: true
