description: >
  Two jobs on one client give their `volume` blocks the same label, and mean different volumes.
  `node status -verbose` shows each volume once.
tags: [cli]

known_bugs:
  - id: status-by-label
    description: "`node status -verbose` tells volumes apart by block label, so it shows one twice and leaves the other out."
    checks: [expectation/cli]
    at: status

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
