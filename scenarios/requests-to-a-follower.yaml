description: >
  Every request about a volume is sent to a server that does not lead. It must reach the leader, and from there the
  client, which may be connected to any server.
tags: [api, volumes, snapshots]

cluster: {servers: 3}

distinct_values: true
volumes:
  data: {later: true}
  spare: {later: true}

jobs:
  web: {volumes: [data]}

steps:
  # Requests go to server-1, and another server leads while it restarts.
  - restart: server-1
  - create: data
  - register: spare
  - run: web
  - snapshot: data
  - api: GET /v1/volumes/snapshot?plugin_id=fake
    expect:
      json: {"Snapshots[].ID": ["{{ snapshots.data.id }}"]}
  - api: DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}
  - api: GET /v1/volumes/external?plugin_id=fake
    expect:
      json: {length(Volumes): 2}
  - api: GET /v1/plugins?type=csi
    expect:
      json: {"[].ID": [fake]}
  - stop: web
  - delete: data
  - api: DELETE /v1/volume/csi/spare
  - cli: volume status -type csi
    expect: {contains: [No CSI volumes]}

teardown: true
