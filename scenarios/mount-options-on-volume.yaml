description: >
  Two jobs share a volume that has the mount options itself. When one job stops, the volume must stay staged for the
  other. This is the workaround for the bug of unstage-with-mount-options.
tags: [staging, workaround]

plugin: {needs: staging}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer, mount_options: {flags: [noatime]}}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - run: second
  - stop: first

teardown: true
