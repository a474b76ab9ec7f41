description: >
  Three servers and two clients are upgraded one at a time, with the leader as the last server, while one allocation
  keeps running. When the job stops at the end, it leaves no mount and no claim.
tags: [upgrade, slow]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

cluster: {servers: 3, clients: 2}

# The plugin has no controller, since a controller on the other client would bring on bug 13028.
plugin: {layout: node-only}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1}

steps:
  - run: web

mixed:
  - expect_allocs: {web: 1}
  - expect_claims: {data: 1}

upgraded:
  - stop: web
  - expect_mounts: {client-1: [], client-2: []}
  - expect_claims: {data: 0}

teardown: true
