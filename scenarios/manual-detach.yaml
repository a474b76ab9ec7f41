description: >
  An operator can detach a volume from the client that last used it, as `nomad volume detach` does.
tags: [volumes, claims]

known_bugs:
  - id: detach-unknown-allocation
    at: detach

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - expect_claims: {data: 0}
  - detach: data
    id: detach
    node: client-1

teardown: true
