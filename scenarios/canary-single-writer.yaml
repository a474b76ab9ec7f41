description: >
  A job with a single-writer volume is given a canary, which can't have the volume beside the old allocation. Nomad
  must say so, and not place a canary that waits for ever.
tags: [deployment, claims]

known_bugs:
  - id: 13380
    at: canary

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  db: {volumes: [data], update: canary}

steps:
  - run: db
  - {deploy: db, expect: blocked, id: canary}
  - expect_claims: {data: 1}

teardown: true
