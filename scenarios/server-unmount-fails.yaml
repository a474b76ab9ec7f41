description: >
  A client dies before it has unmounted the volume of a job that has ended, and the server's first try to have it
  unmounted fails. The volume must stay attached until a later try has unmounted it.
tags: [claims, restart, fault]
# Before 1.6.3, a volume that is in use can't be registered again.
requires: {server: ">=1.6.3"}

known_bugs:
  - id: retry-skips-unmount
    at: register-again

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  # Without mount options, registering the volume again would meet absent-mount-options.
  data: {access: single-node-writer, later: true, mount_options: {flags: [noatime]}}

jobs:
  web: {volumes: [data]}

steps:
  - register: data
  - run: web
  - fault: {rpc: NodeUnpublishVolume, hold: unpublish, error: UNAVAILABLE, times: 1}
  - stop: web
  - expect_held: unpublish
  - kill: client-1
  - release: unpublish
  - start: client-1
    wait: false
  - expect_plugin: healthy
  - fault: {rpc: NodeUnpublishVolume, error: INTERNAL, times: 1}
  # The leader looks at a volume's claims whenever the volume is written.
  - register: data
    id: register-again
  - expect_claims: {data: 0}

teardown: true
