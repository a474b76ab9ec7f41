description: >
  A job in one namespace mounts its volume before an upgrade, and a job in another namespace mounts a volume with the
  same ID after it. The client must not mistake the first volume's mount for the second volume's.
tags: [upgrade, namespaces, staging]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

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

upgraded:
  - run: team-b/app
    id: second-mount
  - expect_claims: {team-a/data: 1, team-b/data: 1}

teardown: true
