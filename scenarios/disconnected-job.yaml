description: >
  A client is cut off for so long that the servers miss it. Its job may outlast that, and must then go on with its
  volume.
tags: [fault, claims]
# Before 1.8, Nomad replaces such an allocation whatever the job says.
requires: {server: ">=1.8"}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  db: {volumes: [data], disconnect: {lost_after: 1h, replace: false}}

steps:
  - run: db
  - cut: client-1
  - api: GET /v1/nodes
    eventually: true
    within: 60s
    expect:
      json: {"[0].Status": disconnected}
  - expect_claims: {data: 1}
  - heal: client-1
  - expect_plugin: healthy
  - expect_allocs: {db: 1}
  - expect_calls: {rpc: NodePublishVolume, count: 1}

teardown: true
