description: >
  A client that runs one of the plugin's controllers is drained. The controller is a service job, and Nomad must leave
  it there for as long as a job with a volume runs on that client.
tags: [drain, plugin]
# In that release, a drain stops plugins along with the jobs, which drain-order shows.
requires: {server: {without_bug: 14348}}

cluster: {clients: 2}

plugin: {layout: split, controllers: 2}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 8s}

steps:
  - run: web
  - {drain: client-1, keep_plugin: true, wait: false}
  - api: GET /v1/job/web/allocations
    eventually: true
    expect:
      json: {"[].DesiredStatus": [stop]}
  - api: GET /v1/job/mountproof-controller/allocations
    samples: 10
    expect:
      json: {"[?DesiredTransition.Migrate].Name": []}
