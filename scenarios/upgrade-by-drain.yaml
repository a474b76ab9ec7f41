description: >
  The client is drained, upgraded and made eligible again. Its job comes back with its data.
tags: [upgrade, drain]
# A server with this bug sends no detach to the controller on a drained client, and there is no other.
requires: {server: {without_bug: 17996}}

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
