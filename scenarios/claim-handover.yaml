description: >
  A single-writer volume passes from one client to another before, during and after an upgrade. The second writer must
  be kept out while the first runs, and must then read what the first wrote.
tags: [upgrade, claims]
# Upgrading a client that has bug 13028 fails the job, which upgrade-beside-controller shows.
requires: {client: {without_bug: 13028}}

cluster: {clients: 2}

distinct_values: true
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

teardown: true
