description: >
  Two jobs that share a volume are stopped while the plugin is redeployed. When one of them later stops, the volume must
  stay staged for the other. This is the workaround for the bug of unstage-after-redeploy.
tags: [plugin, staging, workaround]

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
  - stop: first
  - stop: second
  - redeploy_plugin: all
  - run: first
  - run: second
  - stop: first

teardown: true
