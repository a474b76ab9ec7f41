description: >
  Two jobs share a volume on a client that is drained for its upgrade, and then one job stops. This is the workaround
  for the bug of shared-upgrade and unstage-after-restart.
tags: [upgrade, drain, staging, workaround]
# These two bugs break the drain itself, which drain-order and plugin-after-drain show.
requires: {server: {without_bug: [14348, 27499]}}

known_bugs:
  # The drain stops both jobs at once.
  - id: detach-before-unstage
    sometimes: true
  # And both start at once when the drain is over.
  - id: 26832
    checks: [protocol/one-call-in-flight]
    sometimes: true
  - id: 15415
    sometimes: true

cluster: {upgrade: drain}

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - run: second

upgraded:
  - stop: first

teardown: true
