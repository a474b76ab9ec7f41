description: >
  A volume is deleted once its job has stopped and its claim is released. This is the workaround for
  delete-before-claim-check.
tags: [volumes, claims, workaround]

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - expect_claims: {data: 0}
  - delete: data
  - expect_calls: {rpc: DeleteVolume, count: 1}

teardown: true
