description: >
  Two namespaces each have a volume with the same ID, and their jobs run on different clients. This is the workaround
  for the bug of staging-collision.
tags: [namespaces, staging, workaround]

cluster: {clients: 2}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer}

jobs:
  team-a/app: {volumes: [data], node: client-1}
  team-b/app: {volumes: [data], node: client-2}

steps:
  - run: team-a/app
  - run: team-b/app
  - expect_claims: {team-a/data: 1, team-b/data: 1}

teardown: true
