description: >
  Two allocations start together with one volume, and attaching is slow.
  The controller must get the two calls in turn.
tags: [race, claims]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/15415
    description: Two calls to attach one volume overlap.
    server: {fixed_in: [1.4.12, 1.5.8, 1.6.1]}
    checks: [protocol/one-call-in-flight]
    at: run

plugin: {capabilities: [controller-publish]}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data], count: 2}

steps:
  - fault: {rpc: ControllerPublishVolume, delay: 3s}
  - run: web
    id: run
