description: >
  Two jobs share a volume on one client, and give it the same `mount_options`. When one job stops, the volume must stay
  staged for the other.
tags: [staging]

known_bugs:
  - id: unstage-with-mount-options
    at: stop-first

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data], mount_options: {flags: [noatime]}}
  second: {volumes: [data], mount_options: {flags: [noatime]}}

steps:
  - run: first
  - run: second
  - stop: first
    id: stop-first

teardown: true
