description: >
  The context that the plugin gave a volume when it created it survives an update that names none,
  and is sent back when the volume is mounted.
tags: [volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/24922
    description: Registering a volume again with no context erases the plugin's, so later calls go without it.
    server: {fixed_in: [1.7.18, 1.8.10, 1.9.6]}
    checks: [expectation/calls]
    at: staged

plugin:
  volume_context: {share: /exports/data}

volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - api: GET /v1/volume/csi/data
    expect:
      json: {Context.share: /exports/data}
  - register: data
  - run: web
  - expect_calls:
      rpc: NodeStageVolume
      request: {volume_context.share: /exports/data}
    id: staged
