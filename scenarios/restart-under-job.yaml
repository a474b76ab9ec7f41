description: >
  A client restarts twice while a job runs on it. The job must keep its task and its mounts.
tags: [restart]

known_bugs:
  - id: 16809
    checks: [mounts/missing, continuity, protocol/unstage-before-detach, attachments/missing]
  # The client has given up the failed allocation, so it never stops that allocation's task.
  - id: 16809
    at: stop
    checks: [expectation/job]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - restart: client-1
  - restart: client-1
  - stop: web
    id: stop

teardown: true
