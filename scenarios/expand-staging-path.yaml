description: >
  When a mounted volume is expanded, the node plugin is given the path where the volume is staged.
tags: [volumes, staging]

requires: {server: ">=1.6.3", client: ">=1.6.3"}

known_bugs:
  - id: 25253
    at: expand

distinct_values: true
volumes:
  data: {capacity: 1GiB, mount_options: {fs_type: ext4}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - expand: data
    id: expand
    to: 2GiB
  - expect_calls:
      rpc: NodeExpandVolume
      code: OK
      request: {capacity_range.required_bytes: 2147483648}
  - api: GET /v1/volume/csi/data
    expect:
      json: {Capacity: 2147483648}

teardown: true
