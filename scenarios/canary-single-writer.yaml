description: >
  A job with a single-writer volume is given a canary, which can't have the volume beside the old allocation. Nomad
  must say so, and not place a canary that waits for ever.
tags: [deployment, claims]

known_bugs:
  - id: 13380
    at: canary

# When the job is stopped, the canary gets its claim after all, and races with the leader's detach as in
# lost-node-returns. This plugin does not attach or stage.
plugin: {capabilities: [list]}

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
