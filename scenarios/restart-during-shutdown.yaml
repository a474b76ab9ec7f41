description: >
  A client is restarted while a job that was told to stop is waiting out its shutdown delay. The volume must be
  unmounted and its claim released, so that the job can run again.
tags: [restart, claims]

known_bugs:
  - id: unmount-abandoned
    at: restart

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 8s}

steps:
  - run: web
  - stop: web
    wait: false
  - expect_log: {node: client-1, contains: waiting before killing task}
  - kill: client-1
  - start: client-1
    id: restart
  - run: web
    within: 10s
