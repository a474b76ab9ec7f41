description: >
  The client is drained, upgraded and made eligible again. Its job comes back with its data.
tags: [upgrade, drain]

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
