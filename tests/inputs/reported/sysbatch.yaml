# verdict: pass
description: A sysbatch job outside the default namespace finds its volume, runs to its end and frees it.
volumes: {ops/data: {access: multi-node-multi-writer}}
jobs: {ops/backup: {file: sysbatch.nomad.hcl}}
steps:
  - run: ops/backup
  - expect_calls: {rpc: NodePublishVolume}
  - expect_claims: {ops/data: 0}
