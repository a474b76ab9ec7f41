description: >
  A plugin allows two volumes on a node. A job that needs three is not placed there.
tags: [scheduler, plugin]

known_bugs:
  - id: limit-skips-own-volumes
    at: over-the-limit

plugin: {volume_limit: 2}

distinct_values: true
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

teardown: true
