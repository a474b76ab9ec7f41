# verdict: pass
description: A client loses its power under a job that shares its volume. The job moves, and the client returns.
cluster:
  clients: 2
  config:
    server: server { heartbeat_grace = "10s" }
teardown: true
volumes: {data: {access: multi-node-multi-writer}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - lose: client of web
  - expect_mounts: {client of web: []}
  - expect_allocs: {web: 1}
  - start: client of web
  - expect_mounts: {client of web: [staging/default/data/*, per-alloc/*/data/*]}
