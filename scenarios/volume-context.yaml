description: >
  The plugin gives a volume a context when it creates the volume. That context must survive an update that has no
  context, and must be sent back to the plugin when the volume is mounted.
tags: [volumes]

known_bugs:
  - id: 24922
    at: update

plugin:
  volume_context: {share: /exports/data}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - api: GET /v1/volume/csi/data
    expect:
      json: {Context.share: /exports/data}
  - register: data
    id: update
  - run: web
  - expect_calls:
      rpc: NodeStageVolume
      request: {volume_context.share: /exports/data}

teardown: true
