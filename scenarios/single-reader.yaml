description: >
  A single-node-reader-only volume is in use on one client. A job that wants the volume on another client must wait,
  as a second writer would.
tags: [scheduler, claims]

known_bugs:
  - id: second-reader-placed
    at: second-reader

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-reader-only}

jobs:
  first: {volumes: [data], read_only: true, node: client-1}
  second: {volumes: [data], read_only: true, node: client-2}

steps:
  - run: first
  - run: second
    id: second-reader
    expect: blocked
  - expect_claims: {data: 1}

teardown: true
