description: >
  Three servers and two clients are upgraded one at a time, the leader last, with one allocation alive throughout.
  Stopped at the end, it leaves nothing behind.
tags: [upgrade, slow]
# An earlier client claims its volumes again when it restarts, which fails if another client has a controller.
# That is the bug of restart-without-server.
requires: {to: [">=1.4.11,<1.5", ">=1.5.7"]}

cluster: {servers: 3, clients: 2}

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
