description: >
  A job with a sticky ephemeral disk is stopped before it runs again. The old allocation then keeps its folder.
tags: [alloc-dir, workaround]

jobs:
  cache: {disk: sticky}

steps:
  - run: cache
  - stop: cache
  - run: cache

teardown: true
