# verdict: fail continuity/task-ended
description: A service's second task ends after a restart, with harmless requests in between.
volumes: {data: {}}
jobs: {db: {file: task-ends-behind-requests.nomad.hcl}}
steps:
  - run: db
  - restart: server-1
  - cli: version
  - api: PUT /v1/system/gc
  - {expect_claims: {data: 1}, throughout: 25s}
