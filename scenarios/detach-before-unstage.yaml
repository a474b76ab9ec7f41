description: >
  Two allocations with one volume stop together on one client.
  The volume must not be detached before it has been unstaged.
tags: [claims, race]

known_bugs:
  - id: detach-before-unstage
    description: The first allocation to unpublish has the volume detached before the second has unstaged it.
    checks: [protocol/unstage-before-detach]
    at: stop

plugin: {needs: controller-publish}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data]}

steps:
  # One after the other, since starting together has races of its own.
  - run: web
  - scale: web
    count: 2
  - fault: {rpc: NodeUnstageVolume, delay: 2s}
  - stop: web
    id: stop
