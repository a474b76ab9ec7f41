description: >
  The servers are taken back to a snapshot. They must have the volumes and claims that they had then, and the job that
  ran then must keep its volume.
tags: [restart, volumes]

distinct_values: true
volumes:
  data: {}
  spare: {}
  newer: {later: true}

jobs:
  web: {volumes: [data]}
  late: {volumes: [spare]}

steps:
  - run: web
  - save_snapshot: backup
  - create: newer
  - cli: volume deregister spare
  - restore_snapshot: backup
  - api: GET /v1/volumes?type=csi
    expect:
      json:
        sort([].ID): [data, spare]
  - expect_allocs: {web: 1}
  - run: late

teardown: true
