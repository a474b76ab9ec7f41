description: >
  A host volume plugin fails to create a volume, to restore it and to delete it. After each failure the servers list
  what the client has, and the data is still there.
tags: [host-volumes, fault, restart, workaround]
requires: {server: ">=1.10", client: ">=1.10"}

volumes:
  data: {host: fake, later: true}
  files: {host: static}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: HostVolumeCreate, error: INTERNAL, times: 1}
  - {create: data, expect: refused, reason: injected}
  - create: data
  - run: web
  - stop: web
  - fault: {rpc: HostVolumeDelete, volume: data, error: INTERNAL, times: 1}
  - {delete: data, expect: refused, reason: injected}
  - fault: {rpc: HostVolumeCreate, volume: data, error: INTERNAL, times: 1}
  - restart: client-1
  - api: GET /v1/volume/host/{{ volumes.data.id }}
    eventually: true
    expect: {json: {State: unavailable}}
  - {run: web, expect: blocked, reason: missing compatible host volumes}
  - restart: client-1
  - expect_allocs: {web: 1}

teardown: true
