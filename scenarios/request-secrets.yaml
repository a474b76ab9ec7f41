description: >
  The secrets and parameters that are given to a command reach the plugin, beside those of the volume. Where both
  have a secret, the command's wins.
tags: [cli, snapshots, volumes]
# Earlier releases reject a secret that contains "=", as Base64 does: https://github.com/hashicorp/nomad/issues/15670
requires: {server: [">=1.3.10, <1.4", ">=1.4.5"]}

distinct_values: true
volumes:
  data: {}

steps:
  - cli: volume snapshot create -parameter tier=cold -secret user=archivist -secret key=for-today data archive
  - expect_calls:
      rpc: CreateSnapshot
      request: {name: archive, parameters.tier: cold, secrets.user: archivist, secrets.key: for-today}
  - cli: volume snapshot list -plugin fake -secret user=auditor
  - expect_calls:
      rpc: ListSnapshots
      request: {secrets.user: auditor}
  - cli: volume delete -secret user=caretaker -secret key=c2VjcmV0cw== data
  - expect_calls:
      rpc: DeleteVolume
      request: {secrets.user: caretaker, secrets.key: c2VjcmV0cw==}
