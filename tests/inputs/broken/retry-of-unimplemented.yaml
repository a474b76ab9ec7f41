# verdict: fail protocol/no-retry-of-unimplemented
description: The controller says that it can't detach, and Nomad asks again.
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: ControllerUnpublishVolume, error: UNIMPLEMENTED, times: 1}
  - stop: web
