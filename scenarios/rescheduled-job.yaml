description: >
  Tasks crash, and their allocations fail. Each replacement must get its volume and its data, whether the volume has a
  single writer, is shared or is `per_alloc`.
tags: [scheduler, claims]

distinct_values: true
volumes:
  single: {access: single-node-writer}
  shared: {access: multi-node-multi-writer}
  own[0]: {}
  own[1]: {}

jobs:
  db: {volumes: [single, shared], restarts: 0}
  web: {volumes: [shared], restarts: 1}
  queue: {volumes: [own], count: 2, per_alloc: true, restarts: 0}

steps:
  - run: db
  - run: web
  - run: queue
  - crash: web
  - crash: db
  - crash: queue

teardown: true
