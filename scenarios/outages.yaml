description: >
  A job keeps its task and its volume while its client is cut off, each agent is killed, and the plugin is killed.
  Afterwards it restarts in place, and stops cleanly.
tags: [fault, restart, plugin]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - cut: client-1
  - expect_allocs: {web: 1}
    throughout: 2s
  - heal: client-1
  - kill: server-1
  - start: server-1
  - kill: client-1
  - start: client-1
  - kill_plugin: client-1
  - restart_alloc: web
  - stop: web
  - expect_mounts: {client-1: []}
