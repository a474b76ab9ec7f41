description: >
  A client restarts under a running job while no server answers. The volume is still mounted, so the job must go on
  without claiming it again.
tags: [restart, claims, fault]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/13028
    description: The restored allocation claims its volume again, fails when it can't, and is never unmounted.
    client: {fixed_in: [1.4.11, 1.5.7, 1.6.0]}
    checks: [expectation/job, continuity/task-ended, mounts/leaked, claims/leaked]
    at: restart

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - kill: server-1
  - restart: client-1
    id: restart
  - expect_allocs: {web: 1}
    throughout: 8s
  - start: server-1
  - expect_allocs: {web: 1}
    throughout: 2s
    within: 10s
