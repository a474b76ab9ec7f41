description: >
  A client comes back from a reboot with nothing but its identity. It must run its job again, on an empty host volume.
tags: [alloc-dir, host-volumes, restart]

known_bugs:
  - {id: running-without-task/state, at: reboot}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], disk: sticky}

steps:
  - run: web
  - {reboot: client-1, wipe: [allocations, state, host-volumes], id: reboot}
  - expect_allocs: {web: 1}
