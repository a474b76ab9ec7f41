description: >
  A system job outside the default namespace mounts a shared volume on every client. It is rolled to a new version,
  and restarted.
tags: [deployment, shared]

cluster: {clients: 2}

# A replacement on the same client races with the unstage and the detach of the allocation before it, which
# publish-during-unstage and late-detach are about. This plugin does neither.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  team-a/data: {access: multi-node-multi-writer}

jobs:
  team-a/agent: {volumes: [data], type: system, update: rolling}

steps:
  - run: team-a/agent
  - expect_claims: {team-a/data: 2}
  - deploy: team-a/agent
  - shell: client-2
    command: [sh, -c, 'set -- per-alloc/*/data/*/*.mountproof; echo $#']
    expect: {matches: ['^4$']}   # Each of the two versions has written on each of the two clients.
  - restart_alloc: team-a/agent
  - expect_claims: {team-a/data: 2}

teardown: true
