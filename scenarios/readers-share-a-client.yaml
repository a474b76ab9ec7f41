description: >
  Two jobs read one volume on the same client, and one of them stops. The volume must stay attached and staged for the
  other.
tags: [claims, staging]

distinct_values: true
volumes:
  docs: {access: multi-node-reader-only}

jobs:
  first: {volumes: [docs], read_only: true}
  second: {volumes: [docs], read_only: true}

steps:
  - run: first
  - run: second
  - expect_claims: {docs: 2}
  - stop: first
  - expect_claims: {docs: 1}
  - expect_allocs: {second: 1}

teardown: true
