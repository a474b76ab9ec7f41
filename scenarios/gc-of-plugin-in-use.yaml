description: >
  A collection leaves alone a plugin that is in use. The server's metrics count each try to delete one.
tags: [plugin]
requires: {server: {without_bug: 24456}}

known_bugs:
  - {id: 25432, at: count}

cluster:
  config:
    server: telemetry { prometheus_metrics = true }

volumes:
  data: {}

steps:
  - gc: force
  - {expect_plugin: healthy, throughout: 2s}
  - cli: operator metrics -format prometheus
    expect: {contains: nomad_nomad_, lacks: nomad_plugin_delete}
    id: count
