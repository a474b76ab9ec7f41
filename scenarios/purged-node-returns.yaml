description: >
  A client is cut off until the servers have forgotten it and its allocations, and then it returns. It must unmount the
  volume of the allocation that it still has.
tags: [fault, claims]
# Before nodes had identities, the servers refused a purged client's heartbeats, so it returned only by restarting.
requires: {server: ">=1.11.0", client: ">=1.11.0"}

known_bugs:
  # This shows only if the client destroys the plugin's allocation before the other has unmounted.
  - id: return-outruns-unmount
    at: return
    sometimes: true

# Without ACLs, the collection would meet claim-gc-refused.
cluster: {clients: 2, acl: true}

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-2}

steps:
  - run: web
  - cut: client-2
  - purge_node: client-2
    wait: false
  - expect_allocs: {web: 0}
  - stop: web
    wait: false
  - gc: force
  - heal: client-2
    id: return

teardown: true
