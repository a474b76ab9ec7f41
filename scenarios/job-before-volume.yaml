description: >
  A job that is submitted before its volume exists waits, and is placed once the volume is created.
tags: [scheduler, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/25245
    description: Creating a volume does not wake the job that waits for it, which stays blocked on "missing CSI Volume".
    server: {fixed_in: [1.10.15, 1.11.9, 2.0.5]}
    checks: [expectation/job]
    at: placed

volumes:
  data: {later: true}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
    expect: blocked
  # Any update of a node wakes blocked jobs, so those that follow the client's start must be over first.
  - expect_plugin: healthy
    throughout: 11s
  - create: data
  - expect_allocs: {web: 1}
    id: placed
    within: 8s
