description: >
  Two allocations that share a volume start together, and attaching is slow. The controller must get the two calls one
  after the other.
tags: [race, claims]

known_bugs:
  - id: 15415
    at: run

plugin: {capabilities: [controller-publish]}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data], count: 2}

steps:
  - fault: {rpc: ControllerPublishVolume, delay: 3s}
  - run: web
    id: run
  # The allocations stop one after the other, since stopping together has races of its own.
  - scale: web
    count: 1

teardown: true
