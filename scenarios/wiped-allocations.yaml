description: >
  A client comes back from a reboot without its allocations' folders, as it does if they are on a tmpfs or on a cloud
  machine's local disk. It must run its job again.
tags: [alloc-dir, restart]

known_bugs:
  - {id: 27933, at: reboot}
  - {id: running-without-task/folder, at: reboot}

jobs:
  web: {}

steps:
  - run: web
  - {reboot: client-1, wipe: allocations, id: reboot}
  - expect_allocs: {web: 1}
