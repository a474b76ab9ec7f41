description: >
  Two allocations that share a volume on one client stop together. The volume must not be detached before it has been
  unstaged.
tags: [claims, race]

known_bugs:
  - id: detach-before-unstage
    at: stop

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data]}

steps:
  # The allocations start one after the other, since starting together has races of its own.
  - run: web
  - scale: web
    count: 2
  - fault: {rpc: NodeUnstageVolume, delay: 2s}
  - stop: web
    id: stop

teardown: true
