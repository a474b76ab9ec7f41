# verdict: pass
description: A periodic job is launched by hand, and the job that it launches uses the volume.
volumes: {data: {}}
jobs: {nightly: {file: periodic.nomad.hcl}}
steps:
  - run: nightly
  - cli: job periodic force -detach nightly
  - expect_calls: {rpc: NodeUnstageVolume}
