description: >
  A plugin allows two volumes on a node. `per_alloc` volumes must count towards that limit, as other volumes do.
tags: [scheduler, plugin]

known_bugs:
  - id: limit-skips-per-alloc
    at: over-the-limit

plugin: {volume_limit: 2}

distinct_values: true
volumes:
  one[0]: {}
  two[0]: {}
  three[0]: {}

jobs:
  first: {volumes: [one], per_alloc: true}
  second: {volumes: [two], per_alloc: true}
  third: {volumes: [three], per_alloc: true}

steps:
  - run: first
  - run: second
  - run: third
    id: over-the-limit
    expect: blocked

teardown: true
