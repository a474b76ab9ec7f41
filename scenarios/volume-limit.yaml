description: >
  A plugin allows two volumes on a node. The job that would bring a third waits until one of the others has gone.
tags: [scheduler, plugin]

plugin: {layout: node-only, volume_limit: 2}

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
