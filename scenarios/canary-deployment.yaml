description: >
  A canary shares a volume with the version before it. One canary is promoted, and the next is failed and reverted.
tags: [deployment, shared]

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data], update: canary}

steps:
  - run: web
  - deploy: web
  - expect_claims: {data: 2}
  - promote: web
  - expect_claims: {data: 1}
  - deploy: web
  - fail_deployment: web
  - expect_claims: {data: 1}
  - revert: web
  - settle: all

teardown: true
