# verdict: fail expectation/log expectation/api
# says: should have logged 'ERROR' and 'controller publish' in 0 of the lines
# says: `size` can't be kept, since `Size` finds nothing
description: The job runs in the end, but a line that the scenario forbids is logged, and a value to keep is not there.
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - fault: {rpc: ControllerPublishVolume, error: UNAVAILABLE, times: 1}
  - run: web
  - expect_log: {contains: [ERROR, controller publish], count: 0}
  - {api: GET /v1/volume/csi/data, keep: {size: Size}}
