description: >
  A client is drained of everything but its plugin, and unmounting is slow. The volume must be unmounted, and a job on
  the other client must get the data. This is the workaround for the bugs of drain-order and drain-during-unmount.
tags: [drain, claims, fault, workaround]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 3s}
  successor: {volumes: [data], node: client-2}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, delay: 8s, times: 1}
  - drain: client-1
    keep_plugin: true
  - stop: web
  - run: successor

teardown: true
