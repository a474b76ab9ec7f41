description: >
  A client is restarted while a volume is being attached to it. The volume must be attached before it is staged, and the
  job must run.
tags: [restart, fault, claims]
# Restarting a client that has bug 13028 can fail the job, which restart-without-server shows.
requires: {client: {without_bug: 13028}}

known_bugs:
  - id: claim-skips-attach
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
  - restart: client-1
    id: restart
  - release: attach
  - expect_allocs: {web: 1}

teardown: true
