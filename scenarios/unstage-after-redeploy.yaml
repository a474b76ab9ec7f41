description: >
  Two jobs share a volume on one client, the plugin is redeployed, and one job stops. The volume must stay staged for
  the other job.
tags: [plugin, staging]

known_bugs:
  - id: unstage-after-redeploy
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
  - redeploy_plugin: all
  - stop: first
    id: stop-first

teardown: true
