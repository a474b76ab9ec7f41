description: >
  Two allocations that share a volume start together on one client, and staging is slow. Only one call to stage the
  volume may be open at a time.
tags: [race, staging]

known_bugs:
  - id: 26832
    checks: [protocol/one-call-in-flight]
    at: run

plugin: {capabilities: [staging]}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data], count: 2}

steps:
  - fault: {rpc: NodeStageVolume, delay: 3s}
  - run: web
    id: run
  # The allocations stop one after the other, since stopping together has races of its own.
  - scale: web
    count: 1

teardown: true
