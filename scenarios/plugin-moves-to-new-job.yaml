description: >
  The plugin is deployed again under another job's name, and its old job is purged, while a job has its volume mounted.
  The new instance must release that volume, and mount it for the next job.
tags: [plugin]

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - api: GET /v1/job/mountproof-monolith
    keep: {successor: "merge(@, {ID: 'successor', Name: 'successor'})"}
  - api: PUT /v1/jobs
    body: {Job: "{{ kept.successor }}"}
  - api: GET /v1/job/successor/allocations
    eventually: true
    within: 60s
    expect:
      json: {"[?ClientStatus != 'running']": [], "length(@) > `0`": true}
  - cli: job stop -purge -detach mountproof-monolith
  - stop: web
  - run: web

teardown: true
