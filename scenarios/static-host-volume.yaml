description: >
  Jobs of two namespaces share a static host volume, and a third reads it. The tasks keep it through a restart of each
  agent, and a job finds its data again after it has waited out a drain.
tags: [host-volumes, restart, namespaces, drain]

volumes:
  files: {host: static}
  team-a/files: {host: static}
  manual: {host: static, access: single-node-reader-only}

jobs:
  web: {volumes: [files]}
  team-a/web: {volumes: [files]}
  reader: {volumes: [files, manual], read_only: true}
  editor: {volumes: [manual]}

steps:
  - run: web
  - run: team-a/web
  - run: reader
  - {run: editor, expect: blocked, reason: missing compatible host volumes}
  - stop: editor
  - restart: client-1
  - restart: server-1
  - restart_alloc: web
  - drain: client-1
  - undrain: client-1
  - expect_allocs: {web: 1, team-a/web: 1, reader: 1}

teardown: true
