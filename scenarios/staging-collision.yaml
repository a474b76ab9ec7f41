description: >
  Two namespaces each have a volume with the same ID, and both volumes are used on one client. Each job must get the
  volume of its own namespace.
tags: [namespaces, staging]

known_bugs:
  - id: 18741
    at: second-mount

plugin: {needs: staging}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-multi-writer}
  team-b/data: {access: multi-node-multi-writer}

jobs:
  team-a/app: {volumes: [data]}
  team-b/app: {volumes: [data]}

steps:
  - run: team-a/app
  - run: team-b/app
    id: second-mount
  - expect_claims: {team-a/data: 1, team-b/data: 1}

teardown: true
