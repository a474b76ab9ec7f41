description: >
  A job is stopped, its client restarts twice, and the job must come back with its data. This is the workaround for the
  bug of restart-under-job.
tags: [restart, workaround]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - restart: client-1
  - restart: client-1
  - run: web

teardown: true
