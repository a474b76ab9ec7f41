description: >
  A job keeps its task, its raw block device and its data while the server and the client are upgraded. When the job
  stops, it leaves no mount and no claim.
tags: [upgrade, staging, claims, block]
# Restarting a client that has bug 16809 can fail the job, which restart-under-job shows.
requires: {to: {without_bug: 16809}}

plugin: {layout: split}

distinct_values: true
volumes:
  data: {access: single-node-writer, attachment: block-device}

jobs:
  db: {volumes: [data]}

steps:
  - run: db
mixed:
  - stop: db
  - expect_mounts: {client-1: []}
  - run: db
upgraded:
  - stop: db
  - expect_mounts: {client-1: []}
  - run: db

teardown: true
