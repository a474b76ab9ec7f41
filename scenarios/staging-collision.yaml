description: >
  Two namespaces each have a volume with the same ID, and both are used on one client.
  Each job must get its own.
tags: [namespaces, staging]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/18741
    description: The staging path has no namespace in it, so the second job is handed the first one's volume.
    client: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    checks: [isolation/wrong-volume, data/foreign, protocol/one-volume-a-path]
    at: second-mount

plugin: {needs: staging}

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
