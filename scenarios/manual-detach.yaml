description: >
  An operator can detach a volume from the client that last used it, as `nomad volume detach` does.
tags: [volumes, claims]

known_bugs:
  - id: detach-unknown-allocation
    description: Detaching a volume by hand always fails with "Unknown allocation", since the request names none.
    server: {since: 1.3.6}
    checks: [expectation/refused]
    at: detach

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
