description: >
  A client is restarted while it is unpublishing the volume of a job that has stopped. It must finish unmounting the
  volume, and the claim must be released.
tags: [restart, fault, claims]

known_bugs:
  - id: unmount-abandoned
    at: restart
    checks: [claims/leaked, mounts/leaked]

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, hold: unpublish, times: 1}
  - stop: web
  - expect_held: unpublish
  - restart: client-1
    id: restart
  - release: unpublish

teardown: true
