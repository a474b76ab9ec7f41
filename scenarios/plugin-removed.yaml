description: >
  The plugin's job is stopped and collected. The plugin's record must go, and its volume must stay, unusable, until the
  plugin is deployed again.
tags: [plugin, scheduler, volumes]
# On a server with bug 24456, forced garbage collection skips records as recent as this scenario's.
# One with bug 18234 panics at the `delete`, which delete-without-controller shows.
requires: {server: {without_bug: [24456, 18234]}}

distinct_values: true
volumes:
  data: {}
  new: {later: true}

jobs:
  web: {volumes: [data]}

steps:
  - cli: job stop -detach mountproof-monolith
  - api: GET /v1/volume/csi/data
    eventually: true
    within: 30s
    expect:
      json: {Schedulable: false}
  - {create: new, expect: refused}
  - {snapshot: data, expect: refused}
  - {delete: data, expect: refused}
  - api: GET /v1/job/mountproof-monolith/allocations
    eventually: true
    within: 30s
    expect:
      json: {"[?ClientStatus == 'running']": []}
  - gc: force
  - cli: plugin status
    eventually: true
    within: 30s
    expect: {contains: [No CSI plugins]}
  - cli: volume status -verbose
    expect: {matches: ['^data .* false ']}
  - redeploy_plugin: all
  - run: web

teardown: true
