description: >
  A client is drained, and unmounting its job's volume is slow. The plugin must stay until that has ended.
tags: [drain, fault, staging]

known_bugs:
  - id: drain-outruns-unmount
    description: >
      The drain stops the plugin as soon as the job's task has ended, and does not wait for its volume to be unmounted.
      The mounts stay on the drained client.
    checks: [mounts/leaked]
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
