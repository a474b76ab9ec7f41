# verdict: pass
description: A server that is told to replay its log restores no snapshot.
cluster: {restore: log}
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - restart: server-1
  - expect_log: {node: server-1, contains: cluster leadership acquired, count: 2}
  - expect_log: {node: server-1, contains: restored from snapshot, count: 0}
  - stop: web
