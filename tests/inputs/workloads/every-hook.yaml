# verdict: pass
description: A database with a task for every lifecycle hook lives through an upgrade.
volumes:
  data: {}
jobs:
  db:
    file: every-hook.nomad.hcl
steps:
  - run: db
mixed:
  - expect_allocs:
      db: 1
upgraded:
  - stop: db
  - expect_mounts:
      client-1: []
