description: >
  A client is drained, and then restarts while no server answers. It has no allocation to restore, so its job must come
  back with its data. This is the workaround for the bug of restart-without-server.
tags: [restart, drain, workaround]
# These two bugs break the drain itself, which drain-order and plugin-after-drain show.
requires: {server: {without_bug: [14348, 27499]}}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - drain: client-1
  - kill: server-1
  - restart: client-1
  - start: server-1
  - undrain: client-1
  - run: web

teardown: true
