description: >
  A job is stopped while its client's agent is down. When the agent is back, it must end the task and unmount the volume.
tags: [restart, claims]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/13028
    description: The restored allocation claims its volume again, is refused for ever, and so its task never stops.
    client: {fixed_in: [1.4.11, 1.5.7, 1.6.0]}
    checks: [expectation/job]
    at: start

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - kill: client-1
  - stop: web
  - start: client-1
    id: start
  - expect_allocs: {web: 0}
    within: 15s
