description: >
  An upgraded client is rolled back while a job runs on it. Stopping the job must leave nothing mounted.
tags: [upgrade, staging]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {client: {without_bug: 16809}}

known_bugs:
  - id: staging-left-by-downgrade
    at: stop

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - upgrade: client-1
  - run: web
  - downgrade: client-1
  - stop: web
    id: stop

teardown: true
