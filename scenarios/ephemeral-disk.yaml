description: >
  A sticky ephemeral disk keeps its data for a replacement on the same client, and a migrating one takes it to another.
  The folders and mounts of the earlier allocations stay until they are collected, and no longer.
tags: [alloc-dir, drain]

known_bugs:
  - {id: 18034, at: replace}

cluster: {clients: 2}

jobs:
  cache: {disk: sticky}
  index: {disk: migrate}

steps:
  - drain: client-2
  - run: cache
  - run: index
  - {restart_job: cache, id: replace}
  - undrain: client-2
  - drain: client-1
  - expect_allocs: {cache: 1, index: 1}
  - gc: force
  - api: GET /v1/job/index/allocations
    eventually: true
    expect: {json: {"[].NodeName": [client-2]}}

teardown: true
