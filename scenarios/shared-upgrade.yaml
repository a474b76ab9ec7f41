description: >
  Two jobs share a volume on a client that is upgraded in place, and then one job stops. The volume must stay staged
  for the other job. `qualify` compares this scenario with shared-upgrade-by-drain.
tags: [upgrade, staging]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows. A client that has
# bug 13028 saves no mounts for its successor, which unstage-after-restart shows.
requires: {from: {without_bug: 13028}, to: {without_bug: 16809}}

known_bugs:
  - id: 25813
    at: stop-first

cluster: {runbook: true}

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

upgraded:
  - stop: first
    id: stop-first

teardown: true
