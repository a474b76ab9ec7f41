description: >
  A multi-node-single-writer volume takes readers on any client and only one writer.
tags: [scheduler, claims]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: multi-node-single-writer}
  docs: {access: multi-node-reader-only}

jobs:
  writer: {volumes: [data], node: client-1}
  reader: {volumes: [data, docs], read_only: true, node: client-2}
  second-writer: {volumes: [data], node: client-1}

steps:
  - run: writer
  - run: reader
  - run: second-writer
    expect: blocked
  - expect_claims: {data: 2, docs: 1}

teardown: true
