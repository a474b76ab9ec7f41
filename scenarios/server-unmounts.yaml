description: >
  A client dies after its task has ended and before it has unmounted the volume. When the client is back, the server
  must have it unmount the volume, and must then release the claim.
tags: [claims, restart, fault, namespaces]
# Before 1.6.3, a volume that is in use can't be registered again.
requires: {server: ">=1.6.3"}

distinct_values: true
volumes:
  # Without mount options, registering the volume again would meet absent-mount-options.
  team-a/data: {access: multi-node-reader-only, later: true, mount_options: {flags: [noatime]}}

jobs:
  team-a/web: {volumes: [data], read_only: true}

steps:
  - register: team-a/data
  - run: team-a/web
  - fault: {rpc: NodeUnpublishVolume, hold: unpublish, error: UNAVAILABLE, times: 1}
  - stop: team-a/web
  - expect_held: unpublish
  - kill: client-1
  - release: unpublish
  - start: client-1
    wait: false
  - expect_plugin: healthy
  # The leader looks at a volume's claims whenever the volume is written.
  - register: team-a/data
  - expect_mounts: {client-1: []}
  - expect_claims: {team-a/data: 0}

teardown: true
