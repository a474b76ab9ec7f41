description: >
  Two jobs share a volume on one client, the plugin is deployed again, and one job stops.
  The volume must stay staged for the other.
tags: [plugin, staging]

known_bugs:
  - id: unstage-after-redeploy
    description: After the plugin is replaced, stopping one job unstages the volume under the other.
    checks: [protocol/unpublish-before-unstage, mounts/staging-missing]
    at: stop-first

plugin: {needs: staging}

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
