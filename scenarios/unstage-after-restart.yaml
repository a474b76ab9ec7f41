description: >
  Two jobs share a volume on one client, the client restarts, and one job stops. The volume must stay staged for the
  other job.
tags: [restart, staging]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

known_bugs:
  - id: 25813
    at: stop-first

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - run: second
  - restart: client-1
  - stop: first
    id: stop-first

teardown: true
