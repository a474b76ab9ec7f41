description: >
  A job that uses Nomad's docker task driver keeps its container, mounts and data while the server and the client are
  upgraded. When the job stops, it leaves no mount and no claim.
tags: [upgrade, docker]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

cluster: {driver: docker}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web

mixed:
  - expect_claims: {data: 1}

upgraded:
  - expect_claims: {data: 1}
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
  - run: web

teardown: true
