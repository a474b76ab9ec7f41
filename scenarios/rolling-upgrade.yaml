description: >
  Three servers and two clients are upgraded one at a time, the leader last, with one allocation alive throughout.
  Stopped at the end, it leaves nothing behind.
tags: [upgrade, slow]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

cluster: {servers: 3, clients: 2}

# With a controller on the other client, a release before 1.6 would meet the bug of upgrade-beside-controller.
plugin: {layout: node-only}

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
