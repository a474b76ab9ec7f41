description: >
  A job keeps its task and its volume while its client is cut off from the network, each agent is killed, and the
  plugin is killed. Afterwards the job restarts in place and stops cleanly.
tags: [fault, restart, plugin]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

distinct_values: true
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

teardown: true
