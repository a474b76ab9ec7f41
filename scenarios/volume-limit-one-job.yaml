description: >
  A plugin allows two volumes on a node. A job that needs three is not placed there.
tags: [scheduler, plugin]

known_bugs:
  - id: limit-skips-own-volumes
    description: The scheduler counts only the volumes that a node already has, so one job can take it past the limit.
    checks: [expectation/job]
    at: over-the-limit

plugin: {volume_limit: 2}

volumes:
  one: {}
  two: {}
  three: {}

jobs:
  web: {volumes: [one, two, three]}

steps:
  - run: web
    id: over-the-limit
    expect: blocked
