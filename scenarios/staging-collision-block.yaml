description: >
  Two namespaces each have a raw block volume with the same ID, and both are used on one client. Each job must get the
  device of its own namespace.
tags: [namespaces, staging, block]

known_bugs:
  - id: 18741
    at: second-mount

plugin: {needs: staging}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-multi-writer, attachment: block-device}
  team-b/data: {access: multi-node-multi-writer, attachment: block-device}

jobs:
  team-a/app: {volumes: [data]}
  team-b/app: {volumes: [data]}

steps:
  - run: team-a/app
  - run: team-b/app
    id: second-mount
  - expect_claims: {team-a/data: 1, team-b/data: 1}

teardown: true
