description: >
  A client is drained, and unmounting its job's volume is slow. The plugin must keep running until the volume is
  unmounted.
tags: [drain, fault, staging]

known_bugs:
  - id: drain-outruns-unmount
    at: drain

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, delay: 8s}
  - drain: client-1
    id: drain
