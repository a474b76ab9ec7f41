description: >
  A lost client returns after its single-writer job has moved to the other client, and then the job is stopped. The
  allocation that was lost must not mount the volume again.
tags: [claims, restart, fault]
# Before 1.6.3, a volume that is in use can't be registered again.
requires: {server: ">=1.6.3"}

known_bugs:
  - id: lost-allocation-claims-again
    at: stop

cluster: {clients: 2}

# The leader takes the volume away while the client mounts it, and a plugin that stages or attaches would get its calls
# in another order on each run.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  # Without mount options, registering the volume again would meet absent-mount-options.
  data: {access: single-node-writer, later: true, mount_options: {flags: [noatime]}}

jobs:
  db: {volumes: [data]}

steps:
  - register: data
  - run: db
  - lose: client of db
  # Any write to the volume makes the leader look at its claims, as the collection of claims does every five minutes.
  - register: data
  - expect_allocs: {db: 1}
    within: 60s
  - start: client of db
  - stop: db
    id: stop
  - expect_calls: {rpc: NodePublishVolume, count: 2}
    throughout: 15s

teardown: true
