description: >
  A job with a sticky ephemeral disk is moved to another datacenter, and is not placed on the client that it had.
tags: [alloc-dir, scheduler]

known_bugs:
  - {id: 26662, at: placed}
  - {id: 18034, sometimes: true}

jobs:
  cache: {disk: sticky}

steps:
  - run: cache
  - api: GET /v1/job/cache
    keep: {job: "merge(@, {Datacenters: ['elsewhere']})"}
  - {api: PUT /v1/jobs, body: {Job: "{{ kept.job }}"}}
  - settle: all
  - api: GET /v1/job/cache/allocations
    expect: {json: {"length(@)": 1}}
    id: placed
  - stop: cache
