description: >
  A job keeps its task, mounts and data while the server and the client are upgraded. When the job stops, it leaves no
  mount and no claim. When it runs again, its staging path depends on the client's version and not on the server's.
tags: [upgrade, staging, claims]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

plugin: {layout: split}

distinct_values: true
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
      client: {with_bug: 18741}
  - &staged-by-namespace
    expect_mounts:
      client-1: [staging/default/data/*, per-alloc/*/data/*]
    unless: *before-the-fix

# After each upgrade and restart, the standing checks verify that the task, its mounts and its data are unchanged.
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

teardown: true
