description: >
  A volume is expanded while a writer and a reader have it on two clients. Each client must be asked to expand it.
  Asking for less than it has must then leave it as it is.
tags: [volumes]
requires: {server: ">=1.6.3", client: {since: 1.6.3, without_bug: 25253}}

cluster: {clients: 2}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-single-writer, mount_options: {fs_type: ext4}}

jobs:
  team-a/writer: {volumes: [data], node: client-1}
  team-a/reader: {volumes: [data], read_only: true, node: client-2}

steps:
  - run: team-a/writer
  - run: team-a/reader
  - expand: team-a/data
    to: 2GiB
  - expect_calls: {rpc: NodeExpandVolume, node: client-1, code: OK}
  - expect_calls: {rpc: NodeExpandVolume, node: client-2, code: OK}
  - api: GET /v1/volume/csi/data?namespace=team-a
    expect:
      json: {Capacity: 2147483648, RequestedCapacityMin: 2147483648}
  - expand: team-a/data
    to: 1GiB
  - expect_calls: {rpc: ControllerExpandVolume, count: 1}

teardown: true
