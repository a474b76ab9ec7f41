description: >
  A plugin allows two volumes on a node. A job that needs a third volume waits until one of the other jobs has
  stopped.
tags: [scheduler, plugin]

plugin: {layout: node-only, volume_limit: 2}

distinct_values: true
volumes:
  one: {}
  two: {}
  three: {}

jobs:
  first: {volumes: [one]}
  second: {volumes: [two]}
  third: {volumes: [three]}

steps:
  - run: first
  - run: second
  - run: third
    expect: blocked
  - stop: first
  - expect_allocs: {third: 1}

teardown: true
