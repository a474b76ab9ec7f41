description: >
  The client is drained, upgraded and made eligible again. Its job comes back with its data.
tags: [upgrade, drain]
# On other releases, the bug of drain-order or of plugin-after-drain would get in the way.
requires: {server: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4,!=1.11.2"]}

cluster: {upgrade: drain}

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
