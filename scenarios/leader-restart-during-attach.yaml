description: >
  The leader is restarted while it is attaching a volume. The job must run, and no claim may be left to an allocation
  that has failed.
tags: [restart, fault, claims]

known_bugs:
  - id: claim-cut-off
    at: restart

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: ControllerPublishVolume, hold: attach, times: 1}
  - run: web
    wait: false
  - expect_held: attach
  - restart: leader
    id: restart
  - release: attach
  - expect_allocs: {web: 1}

teardown: true
