description: >
  A mounted volume is expanded while the servers and the clients are on different versions.
  The plugin must be given the path that the volume is staged at.
tags: [upgrade, staging, volumes]
requires: {server: ">=1.6.3", client: ">=1.6.3"}

known_bugs:
  - id: expand-with-old-server
    at: expand
  - id: 25253
    at: expand
    server: {without_bug: 18741}

distinct_values: true
volumes:
  # Nomad expands a volume that is in use only if it has mount options.
  data: {mount_options: {fs_type: ext4}}

jobs:
  web: {volumes: [data]}

mixed:
  - run: web
  - expand: data
    id: expand
    to: 2GiB
  - expect_calls: {rpc: NodeExpandVolume}

teardown: true
