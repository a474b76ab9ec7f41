description: >
  A job writes a single-node-writer volume. A reader on another client must get neither a claim nor a mount until the
  writer has stopped.
tags: [claims]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  writer: {volumes: [data], node: client-1}
  reader: {volumes: [data], read_only: true, node: client-2}

steps:
  - run: writer
  - {run: reader, wait: false}
  - expect_claims: {data: 1}
    throughout: 3s
  - stop: writer
  # The reader's client retries its claim after ever longer pauses. stop-while-claiming is about a stop in such a pause.
  - expect_allocs: {reader: 1}
    within: 30s

teardown: true
