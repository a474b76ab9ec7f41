description: >
  Garbage is collected while a stopped job waits out its shutdown delay.
  Its volume must stay mounted until the task has ended.
tags: [claims, race]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/24130
    description: The volume is unmounted and detached while the task still runs.
    server: {fixed_in: [1.10.6, 1.11.0]}
    checks: [mounts/missing]
    at: gc

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], shutdown_delay: 10s}

steps:
  - run: web
  - stop: web
    wait: false
  - gc: force
    id: gc
  - expect_allocs: {web: 0}
  - expect_claims: {data: 0}
