description: >
  A client is upgraded while it is publishing a volume. The job must run, the volume must have only one staging path,
  and nothing may stay mounted after the job has stopped.
tags: [upgrade, staging, fault]
# Restarting a client that has bug 13028 can fail the job, which restart-without-server shows.
requires: {from: {without_bug: 13028}, to: {without_bug: 13028}}

known_bugs:
  - id: staging-left-across-upgrade
    at: upgrade
  - id: claim-skips-attach
    at: upgrade
    checks: [delivery/publish-context]
    # The missing context shows only if the client stages the volume again.
    sometimes: true

# With a controller on another client, the allocation would meet mount-abandoned.
plugin: {layout: split, needs: [staging, controller-publish]}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: NodePublishVolume, hold: publish, times: 1, after: true}
  - run: web
    wait: false
  - expect_held: publish
  - upgrade: client-1
    id: upgrade
  - release: publish
  - expect_allocs: {web: 1}

teardown: true
