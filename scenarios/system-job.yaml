description: A system job mounts a shared volume on every client. It is rolled to a new version, and restarted.
tags: [deployment, shared]

cluster: {clients: 2}

# A replacement on the same client races with the unstage and the detach of the allocation before it, which
# publish-during-unstage and late-detach are about. This plugin does neither.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  agent: {volumes: [data], type: system, update: rolling}

steps:
  - run: agent
  - expect_claims: {data: 2}
  - deploy: agent
  - shell: client-2
    command: [sh, -c, ls per-alloc/*/data/* | grep -c mountproof]
    expect: {matches: ['^4$']}   # Each of the two versions has written on each of the two clients.
  - restart_alloc: agent
  - expect_claims: {data: 2}

teardown: true
