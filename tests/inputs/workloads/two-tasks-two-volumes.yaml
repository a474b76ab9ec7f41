# verdict: pass
description: Two tasks of one group mount different volumes at the same path.
volumes: {wal: {}, tables: {}}
jobs:
  seed: {volumes: [wal, tables]}
  db: {file: two-tasks-two-volumes.nomad.hcl}
steps: [run: seed, stop: seed, run: db, restart: client-1, stop: db]
