description: >
  A mounted volume is expanded while the servers and the clients are on different versions.
  The plugin must be given the path that the volume is staged at.
tags: [upgrade, staging, volumes]
requires: {server: ">=1.6.3", client: ">=1.6.3"}

known_bugs:
  - id: expand-with-old-server
    description: An old server sends no namespace, so a new client gives the plugin the old staging path.
    server: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    client: [">=1.6.11,<1.7", ">=1.7.8"]
    checks: [protocol/same-staging-path]
    at: expand
  - url: https://github.com/hashicorp/nomad/pull/25253
    description: The plugin is given a staging path with no namespace in it.
    client: [">=1.6.11,<1.7", ">=1.7.8,<1.8.12", ">=1.9,<1.9.8"]
    checks: [protocol/same-staging-path]
    at: expand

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
