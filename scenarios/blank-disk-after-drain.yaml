description: >
  A client is drained, and comes back from a reboot with nothing but its identity. It runs the job again, on an empty
  host volume.
tags: [alloc-dir, host-volumes, restart, drain, workaround]

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], disk: sticky}

steps:
  - run: web
  - drain: client-1
  - {reboot: client-1, wipe: [allocations, state, host-volumes]}
  - undrain: client-1
  - expect_allocs: {web: 1}

teardown: true
