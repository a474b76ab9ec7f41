description: The controller fails to attach a volume. The allocation must fail, and its claim must be released.
tags: [fault, claims]

known_bugs:
  - id: failed-attach-keeps-claim
    at: attach

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: ControllerPublishVolume, error: NOT_FOUND, times: 1}
  # The job is stopped before Nomad replaces the allocation, since any new claim makes the leader look at the old one.
  - {run: web, wait: false, id: attach}
  - expect_calls: {rpc: ControllerPublishVolume, code: NOT_FOUND}
  - stop: web

teardown: true
