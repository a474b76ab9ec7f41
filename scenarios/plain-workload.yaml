description: >
  A job runs with a single-writer volume and stops. `qualify` sweeps the calls of this scenario, so that an upgrade
  meets each of them.
tags: [volumes]

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web

teardown: true
