description: >
  A client is drained and rebooted. Its dynamic host volumes are ready again, and the job finds its data in each.
tags: [host-volumes, restart, drain, workaround]
requires: {server: ">=1.10", client: ">=1.10"}

volumes:
  made: {host: mkdir}
  plugged: {host: fake}
  adopted: {host: registered}

jobs:
  web: {volumes: [made, plugged, adopted]}

steps:
  - run: web
  - drain: client-1
  - reboot: client-1
  - undrain: client-1
  - expect_allocs: {web: 1}

teardown: true
