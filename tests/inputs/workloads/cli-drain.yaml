# verdict: pass
description: A client is drained with the command line, and its job moves to the other client.
cluster: {clients: 2}
volumes: {data: {access: multi-node-multi-writer}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - restart: server-1
  - cli: node drain -enable -yes -ignore-system {{ nodes[allocs["web"][0].node].id }}
  - expect_allocs: {web: 1}
  - expect_claims: {data: 1}
