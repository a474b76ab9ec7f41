description: >
  Two namespaces register the same storage on purpose, and use it on two clients. Releasing one of the volumes must
  leave the other alone.
tags: [namespaces, volumes]

cluster: {clients: 2}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer, shares: team-a/data}

jobs:
  team-a/app: {volumes: [data], node: client-1}
  team-b/app: {volumes: [data], node: client-2}

steps:
  - run: team-a/app
  - run: team-b/app
  - stop: team-a/app
  - expect_claims: {team-a/data: 0, team-b/data: 1}

teardown: true
