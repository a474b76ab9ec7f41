description: >
  A client's machine loses power and comes back. The task must have its host volume, its own folders and a tmpfs for its
  secrets again.
tags: [alloc-dir, host-volumes, restart]

known_bugs:
  - {id: 28274, at: reboot}
  - {id: alloc-unmounted-by-reboot, at: reboot}

volumes:
  files: {host: static}

jobs:
  web: {volumes: [files], disk: sticky}

steps:
  - run: web
  - {reboot: client-1, id: reboot}
  - expect_allocs: {web: 1}

teardown: true
