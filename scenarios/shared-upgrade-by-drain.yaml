description: >
  Two jobs share a volume while each client is drained for its upgrade, and then one job stops. This is the workaround
  for the bug of shared-upgrade and unstage-after-restart.
tags: [upgrade, drain, staging, workaround]

cluster: {clients: 2, upgrade: drain, runbook: true}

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

teardown: true
