# verdict: pass
description: The leader and a job's client are named by their roles. Each server that returns starts from a snapshot.
cluster: {servers: 3, clients: 2}
volumes: {team/data: {}}
jobs: {team/db: {volumes: [data]}}
steps:
  - run: team/db
  - kill: leader
  - expect_log: {contains: cluster leadership acquired, at_least: 2}
  - start: leader
  - restart: leader
  - expect_log: {contains: restored from snapshot, count: 2}
  - expect_claims: {team/data: 1}
  - expect_mounts: {client of team/db: [staging/team/data/*, per-alloc/*/data/*]}
  - expect_calls: {rpc: NodePublishVolume, node: client of team/db, count: 1}
  - stop: team/db
  - expect_mounts: {client of team/db: []}
