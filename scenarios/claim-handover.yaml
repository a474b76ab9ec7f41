description: >
  A single-writer volume passes from one client to another, before, during and after an upgrade.
  The second writer is kept out while the first runs, and then reads what the first wrote.
tags: [upgrade, claims]
# Before these, the bug of upgrade-beside-controller would get in the way.
requires: {client: [">=1.4.11,<1.5", ">=1.5.7"]}

cluster: {clients: 2}

volumes:
  data: {access: single-node-writer}

jobs:
  first: {volumes: [data], node: client-1}
  second: {volumes: [data], node: client-2}

steps:
  - run: first
  - run: second
    expect: blocked
  # A blocked job may or may not wake when the claim is freed, so it is stopped and run again.
  - stop: second
  - stop: first
  - expect_claims: {data: 0}
  - run: second
  - expect_claims: {data: 1}

mixed:
  - run: first
    expect: blocked
  - stop: first
  - stop: second
  - expect_claims: {data: 0}
  - run: first
  - expect_mounts: {client-2: []}

upgraded:
  - run: second
    expect: blocked
  - stop: second
  - stop: first
  - expect_claims: {data: 0}
  - run: second
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 1}
