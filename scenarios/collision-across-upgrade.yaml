description: >
  One namespace mounts its volume before an upgrade, and another mounts one with the same ID after it.
  The mount that was made before must not be taken for the second volume's.
tags: [upgrade, namespaces, staging]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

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

upgraded:
  - run: team-b/app
    id: second-mount
  - expect_claims: {team-a/data: 1, team-b/data: 1}
