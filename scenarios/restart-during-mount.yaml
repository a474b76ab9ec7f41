description: >
  A client dies while it is publishing a volume, and the controller on another client stays up. The job must run, and
  nothing may stay mounted for an allocation that has failed.
tags: [restart, fault, claims]
# Restarting a client that has bug 13028 can fail the job, which restart-without-server shows.
requires: {client: {without_bug: 13028}}

known_bugs:
  - id: mount-abandoned
    at: start

cluster: {clients: 2, job_clients: 1}

plugin: {layout: split, needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-2}

steps:
  - fault: {rpc: NodePublishVolume, hold: publish, times: 1, after: true}
  - run: web
    wait: false
  - expect_held: publish
  - kill: client-2
  - release: publish
  - start: client-2
    id: start
  - expect_allocs: {web: 1}

teardown: true
