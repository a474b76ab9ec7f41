description: >
  The plugin answers NOT_FOUND to an unpublish, and later to a detach, as it does for a volume that was released
  behind Nomad's back. Nomad must take that as done, release the rest, and let the next job have the volume.
tags: [claims, fault]

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, error: NOT_FOUND, after: true, times: 1}
  - stop: web
  - run: web
  - fault: {rpc: ControllerUnpublishVolume, error: NOT_FOUND}
  # The injected answer detaches nothing, so the scenario does not wait for the volume to be detached.
  - {stop: web, wait: false}
  - expect_calls: {rpc: ControllerUnpublishVolume, code: NOT_FOUND}
  - expect_claims: {data: 0}
  - run: web

teardown: true
