description: >
  A volume is created, mounted, snapshotted and deleted. The plugin must get the volume's parameters, mount options
  and secrets, even after an API read that redacts the secrets.
tags: [volumes, snapshots, api]

distinct_values: true
volumes:
  team-a/data:
    later: true
    parameters: {tier: fast}
    secrets: {password: not-for-the-api}
    mount_options: {fs_type: ext4, flags: [noatime]}

jobs:
  team-a/web: {volumes: [data]}

steps:
  - create: team-a/data
  - api: GET /v1/volume/csi/data?namespace=team-a
    expect:
      json: {Secrets.password: null, MountOptions.MountFlags: ["[REDACTED]"]}
  - run: team-a/web
  - snapshot: team-a/data
  - stop: team-a/web
  - expect_claims: {team-a/data: 0}
  - expect_mounts: {client-1: []}
  - expect_calls:
      rpc: CreateVolume
      request: {keys(secrets): [password], parameters: {tier: fast}}
  - expect_calls:
      rpc: NodeStageVolume
      request: {keys(secrets): [password], volume_capability.mount: {fs_type: ext4, mount_flags: [noatime]}}
  - expect_calls: {rpc: ControllerPublishVolume, request: &secret {keys(secrets): [password]}}
  - expect_calls: {rpc: NodePublishVolume, request: *secret}
  - expect_calls: {rpc: CreateSnapshot, request: *secret}
  - delete: team-a/data
  - expect_calls: {rpc: DeleteVolume, code: OK, count: 1, request: *secret}
  - api: GET /v1/volume/csi/data?namespace=team-a
    expect: {status: 404}

teardown: true
