description: >
  `volume status` and `plugin status` show what the servers know, in each of their formats.
tags: [cli, plugin, volumes]

plugin: {fake_only: true}

distinct_values: true
volumes:
  data: {}
  database: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - cli: volume status data
    expect:
      matches: ['^Access Mode += single-node-writer$', '^Schedulable += true$', '^{{ allocs.web[0].id[:8] }} .* running']
  - cli: volume status -short database
    expect: {matches: ['^Access Mode += <none>$'], lacks: [Allocations]}
  - cli: volume status -type csi -t '{{ "{{" }}.PluginID}}' data
    expect: {matches: ['\Afake$']}
  - cli: volume status -type csi -json
    expect: {contains: ['"ID": "database"', '"CurrentWriters": 1']}
  - cli: volume status -type csi dat
    expect: {exit: 1, contains: [Prefix matched multiple, database]}
  - cli: volume status -type csi nothing
    expect: {exit: 1}
  - cli: plugin status -verbose fake
    expect:
      matches: ['^Nodes Healthy += [1-9]', '^Controllers Healthy += [1-9]', '^ +CREATE_DELETE_VOLUME$', 'site=mountproof']
  - cli: plugin status -short fa
    expect: {matches: ['^ID += fake$'], lacks: [Allocations]}
  - cli: plugin status -json fake
    expect: {contains: ['"ControllerRequired": true']}
  - cli: plugin status -type csi -json
    expect: {contains: ['"ID": "fake"']}
  - cli: plugin status nothing
    expect: {exit: 1}

teardown: true
