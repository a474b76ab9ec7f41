description: >
  The servers lose their state, and are restored from a backup. The job must run again with what it wrote.
tags: [host-volumes, restart]

cluster: {acl: true}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files]}

steps:
  - run: web
  - save_snapshot: backup
  - wipe_servers: all
  - restore_snapshot: backup
  - expect_allocs: {web: 1}

teardown: true
