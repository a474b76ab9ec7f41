description: >
  A client is drained, and unmounting its job's volume is slow. The plugin must keep running until the volume is
  unmounted.
tags: [drain, fault, staging]
# In that release, a drain stops the plugin before the unmount begins, which drain-order shows.
requires: {server: {without_bug: 14348}}

known_bugs:
  - id: drain-outruns-unmount
    at: drain
  # The drain cuts the unmount off. If a profile gives the cluster a controller on another client, Nomad then detaches.
  - id: claim-freed-while-mounted
    at: drain
    checks: [protocol/unstage-before-detach]
    sometimes: true

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, delay: 8s}
  - drain: client-1
    id: drain

teardown: true
