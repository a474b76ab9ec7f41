description: >
  Unstaging a volume fails once. Nomad must try again, and detach the volume only when it has been unstaged.
tags: [fault, staging]

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnstageVolume, error: INTERNAL, times: 1}
  - stop: web
    id: stop
