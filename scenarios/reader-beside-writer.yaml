description: >
  One job writes a volume and another job reads it on the same client. The CSI specification allows a volume only one
  staging path on a node.
tags: [staging]

known_bugs:
  - id: staged-per-usage
    at: second-mount

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-single-writer}

jobs:
  writer: {volumes: [data]}
  reader: {volumes: [data], read_only: true}

steps:
  - run: writer
  - run: reader
    id: second-mount
  - expect_claims: {data: 2}

teardown: true
