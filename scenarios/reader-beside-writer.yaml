description: >
  One job writes a volume and another reads it, on one client. CSI allows a volume one staging path on a node.
tags: [staging]

known_bugs:
  - id: staged-per-usage
    description: A client stages a volume once for its writers and again, at another path, for its readers.
    checks: [protocol/one-staging-path]
    at: second-mount

plugin: {needs: staging}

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
