description: >
  The client under a single-writer job is lost for good. The job must come up on the other client with its data.
tags: [claims, fault]
# Before 1.6.3, a volume that is in use can't be registered again.
requires: {server: ">=1.6.3"}

known_bugs:
  - id: 13416
    at: moved

cluster: {clients: 2}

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
  - expect_allocs: {db: 1}
    id: moved
    within: 10s
  # Any write to the volume makes the leader look at its claims, as the collection of claims does every five minutes.
  - register: data
  - expect_allocs: {db: 1}
    within: 60s

teardown: true
