description: >
  Two jobs on one client use the same label for their `volume` blocks, but different volumes. `node status -verbose`
  must show each volume once.
tags: [cli]

known_bugs:
  - id: status-by-label
    at: status

distinct_values: true
volumes:
  orders: {}
  users: {}

jobs:
  shop: {volumes: {data: orders}}
  login: {volumes: {data: users}}

steps:
  - run: shop
  - run: login
  - cli: node status -verbose {{ nodes["client-1"].id }}
    id: status
    expect:
      matches: ['^orders +data ', '^users +data ']

teardown: true
