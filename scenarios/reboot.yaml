description: >
  A client's machine loses power and comes back. Its job must run again with its volume and its data.
tags: [restart, fault, claims]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - reboot: client-1
    id: reboot
  - expect_allocs: {web: 1}
