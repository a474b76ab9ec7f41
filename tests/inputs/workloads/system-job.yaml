# verdict: pass
description: A system job mounts a shared volume on every client.
cluster: {clients: 2}
volumes: {logs: {access: multi-node-multi-writer}}
jobs: {shipper: {file: system-job.nomad.hcl}}
steps:
  - run: shipper
  - expect_claims: {logs: 2}
  - restart: client-2
  - stop: shipper
