description: >
  A client is drained. Its plugin must keep running longer than the job that needs it, so that the volume is unmounted
  and a job on the other client can use the data.
tags: [drain, claims]

known_bugs:
  - id: 14348
    at: drain

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 3s}
  successor: {volumes: [data], node: client-2}

steps:
  - run: web
  - drain: client-1
    id: drain
  - stop: web
  - run: successor

teardown: true
