description: >
  Batch jobs are run, dispatched and forced, one after another on a single-writer volume and on `per_alloc` ones. Each
  must release its volume when it completes, and the next must read what it wrote.
tags: [batch, claims]

distinct_values: true
volumes:
  data: {access: single-node-writer}
  part[0]: {}
  part[1]: {}

jobs:
  load: {volumes: [data], type: batch, keeps_running: true}
  report: {volumes: [data], type: batch, parameterized: true, keeps_running: true}
  backup: {volumes: [data], type: batch, periodic: true}
  sweep: {volumes: [data], type: sysbatch}
  split: {volumes: [part], type: batch, count: 2, per_alloc: true}

steps:
  - run: load
  - finish: load
  - run: report
  - dispatch: report
  - finish: report
  - run: backup
  - {force: backup, expect: complete}
  - {run: sweep, expect: complete}
  - dispatch: report
  - {run: split, expect: complete}
  - expect_claims: {data: 1, "part[0]": 0, "part[1]": 0}

teardown: true
