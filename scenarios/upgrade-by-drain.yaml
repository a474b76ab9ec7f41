description: >
  The client is drained, upgraded and made eligible again. Its job comes back with its data.
tags: [upgrade, drain]
# These two bugs break the drain itself, which drain-order and plugin-after-drain show.
requires: {server: {without_bug: [14348, 27499]}}

cluster: {upgrade: drain}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web

upgraded:
  - expect_allocs: {web: 1}
  - stop: web
  - expect_mounts: {client-1: []}

teardown: true
