description: >
  A sticky job that stops slowly waits for its own client during a drain, and still does once its allocation is collected.
tags: [host-volumes, scheduler, drain]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 27613, at: drain}
  - id: sticky-claim-collected
    at: collect
    server: {with_bug: sticky-claim-collected, without_bug: 27613}

cluster: {clients: 2}

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], sticky: true, shutdown_delay: 8s}

steps:
  - drain: client-2
  - run: web
  - undrain: client-2
  - {drain: client-1, id: drain, wait: false}
  - api: GET /v1/job/web/allocations
    eventually: true
    expect: {json: {"length([?DesiredStatus == 'stop'])": 1}}
  # The scheduler looks at the job again while its allocation is still stopping.
  - cli: job eval -detach web
  - expect_done: drain
  - {gc: force, id: collect}
  - api: GET /v1/node/{{ nodes["client-1"].id }}/allocations
    eventually: true
    expect: {json: {"length(@)": 0}}
  # Nomad may already have run the job's blocked evaluation again by itself.
  - cli: job eval -detach web
  - settle: all
  - stop: web
