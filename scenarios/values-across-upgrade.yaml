description: >
  Volumes of several kinds, some in use and some idle, go through an upgrade. Nomad must remember all that they were
  given, hand it to the plugin afterwards, and release each of them.
tags: [upgrade, volumes, namespaces]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

distinct_values: true
volumes:
  team-a/docs: {access: multi-node-reader-only}
  team-a/db[0]: {}
  idle: {}
  imported: {later: true}

jobs:
  team-a/reader: {volumes: [docs], read_only: true}
  team-a/db: {volumes: [db], per_alloc: true}
  late: {volumes: [idle, imported]}

steps:
  - register: imported
  - run: team-a/reader
  - run: team-a/db

upgraded:
  - run: late

teardown: true
