description: >
  A job under Nomad's docker task driver keeps its container, mounts and data while each role is upgraded under it,
  and leaves nothing mounted and no claim when it stops.
tags: [upgrade, docker]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

cluster: {driver: docker}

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
