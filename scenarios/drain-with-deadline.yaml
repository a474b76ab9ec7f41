description: >
  A drain reaches its deadline under a job that stops slowly. It leaves the plugin running, so the volume is unmounted.
tags: [drain, claims, workaround]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 5s}
  successor: {volumes: [data], node: client-2}

steps:
  - run: web
  - {drain: client-1, deadline: 1s, keep_plugin: true}
  - stop: web
  - run: successor

teardown: true
