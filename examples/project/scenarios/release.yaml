description: A job that is stopped halfway through an upgrade leaves no mount and no claim.
tags: [smoke]

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web

mixed:
  - stop: web
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 0}
