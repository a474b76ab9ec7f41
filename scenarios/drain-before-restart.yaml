description: >
  A client is drained of all but its plugin, and then restarts while no server answers. It has no volume to restore, so
  its job must come back with its data. This is the workaround for the bug of restart-without-server.
tags: [restart, drain, workaround]

# A server with bug 17996 sends no detach to the controller on a drained client, so there must be another.
cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1}

steps:
  - run: web
  - drain: client-1
    keep_plugin: true
  - kill: server-1
  - restart: client-1
  - start: server-1
  - undrain: client-1
  - run: web

teardown: true
