description: >
  The plugin's jobs are purged after its last volume is deleted. The plugin's record must go with them, and must count
  no instance twice when the plugin is deployed again.
tags: [plugin]
# On a server with bug 24456, forced garbage collection skips records as recent as this scenario's.
requires: {server: {without_bug: 24456}}

plugin: {layout: split}

distinct_values: true
volumes:
  data: {}

steps:
  - delete: data
  - cli: job stop -purge -detach mountproof-controller
  - cli: job stop -purge -detach mountproof-node
  - api: GET /v1/plugins?type=csi
    eventually: true
    within: 30s
    expect:
      json: {"[?NodesHealthy > `0` || ControllersHealthy > `0`]": []}
  - gc: force
  - api: GET /v1/plugin/csi/fake
    eventually: true
    within: 30s
    expect: {status: 404}
  - redeploy_plugin: all
  - api: GET /v1/plugin/csi/fake
    expect:
      json: {ControllersExpected: 1, ControllersHealthy: 1}
  - create: data
