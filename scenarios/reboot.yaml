description: >
  A client's machine loses power and comes back. Its job must run again with its volume and its data.
tags: [restart, fault, claims]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

known_bugs:
  - id: claim-skips-attach
    at: reboot
    checks: [delivery/publish-context]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - reboot: client-1
    id: reboot
  - expect_allocs: {web: 1}

teardown: true
