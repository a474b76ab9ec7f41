description: >
  Detaching a volume fails twice. Nomad must try again, and free the claim.
tags: [fault, claims]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: ControllerUnpublishVolume, error: INTERNAL, times: 2}
  - stop: web
    id: stop
  - expect_calls: {rpc: ControllerUnpublishVolume, code: OK}

teardown: true
