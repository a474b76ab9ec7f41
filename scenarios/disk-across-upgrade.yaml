description: >
  A migrating ephemeral disk takes its data from a client of the old release to one of the new, and back.
tags: [alloc-dir, upgrade, drain]

cluster: {clients: 2}

jobs:
  index: {disk: migrate}

steps:
  - drain: client-2
  - run: index
  - upgrade: server-1
  - upgrade: client-2
  - undrain: client-2
  - drain: client-1
  - expect_allocs: {index: 1}
  - undrain: client-1
  - drain: client-2
  - expect_allocs: {index: 1}
  - upgrade: client-1

teardown: true
