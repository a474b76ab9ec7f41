description: >
  Two jobs share a volume on one client. One job starts before an upgrade and the other starts after it. The volume
  must have only one staging path.
tags: [upgrade, staging]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

known_bugs:
  - id: staged-twice-across-upgrade
    at: run-second

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first

upgraded:
  - run: second
    id: run-second

teardown: true
