description: >
  A job keeps its task, mounts and data while each role is upgraded under it. Stopped, it leaves nothing mounted
  and no claim. Run again, it is staged where the client's version says, whatever the server's is.
tags: [upgrade, staging, claims]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

plugin: {layout: split}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - &staged-by-id
    expect_mounts:
      client-1: [staging/data/*, per-alloc/*/data/*]
    when: &before-the-fix
      client: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
  - &staged-by-namespace
    expect_mounts:
      client-1: [staging/default/data/*, per-alloc/*/data/*]
    unless: *before-the-fix

# The standing checks hold the task, its mounts and its data to what they were before each upgrade and restart.
mixed:
  - restart: client-1
  - expect_claims: {data: 1}
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
  - run: web
  - *staged-by-id
  - *staged-by-namespace
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
  - run: web

upgraded:
  - restart: client-1
  - expect_claims: {data: 1}
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
  - run: web
  - *staged-by-id
  - *staged-by-namespace
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
