description: >
  Two allocations start together on one client with one volume, and staging is slow.
  Only one call to stage it may be open at a time.
tags: [race, staging]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/26832
    description: Two calls to stage one volume overlap.
    client: {fixed_in: [1.10.6, 1.11.0]}
    checks: [protocol/one-call-in-flight]
    at: run

plugin: {capabilities: [staging]}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data], count: 2}

steps:
  - fault: {rpc: NodeStageVolume, delay: 3s}
  - run: web
    id: run
