description: >
  A token may do to a volume what its policy allows in that volume's namespace, and nothing else.
tags: [acl, api, namespaces, volumes]

cluster: {acl: true}

distinct_values: true
volumes:
  data: {}
  team-a/data: {}

jobs:
  team-a/web: {volumes: [data]}

steps:
  # The client claims and releases the volume with no token of the user's.
  - run: team-a/web

  # A token with every right in another namespace, and none in this one.
  - api: GET /v1/volume/csi/data?namespace=team-a
    policy: &outsider |
      namespace "default" { policy = "write" }
      plugin { policy = "read" }
    expect: &denied {status: 403}
  - {api: "GET /v1/volumes?type=csi&namespace=team-a", policy: *outsider, expect: *denied}
  - {api: "GET /v1/volumes/external?plugin_id=fake&namespace=team-a", policy: *outsider, expect: *denied}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake&namespace=team-a", policy: *outsider, expect: *denied}
  - {api: "DELETE /v1/volume/csi/data?namespace=team-a", policy: *outsider, expect: *denied}
  - {api: "DELETE /v1/volume/csi/data/delete?namespace=team-a", policy: *outsider, expect: *denied}
  - api: DELETE /v1/volume/csi/data/detach?namespace=team-a&node={{ nodes["client-1"].id }}
    policy: *outsider
    expect: *denied

  # A token that may list, read and mount volumes, and may not write them.
  - api: GET /v1/volume/csi/data
    policy: &user |
      namespace "default" { capabilities = ["csi-list-volume", "csi-read-volume", "csi-mount-volume"] }
      plugin { policy = "read" }
  - {api: "GET /v1/volumes?type=csi", policy: *user, expect: {json: {"[].Namespace": [default]}}}
  - {api: GET /v1/plugin/csi/fake, policy: *user, expect: {json: {"Allocations || `[]`": []}}}
  - {api: DELETE /v1/volume/csi/data, policy: *user, expect: *denied}
  - {api: DELETE /v1/volume/csi/data/delete, policy: *user, expect: *denied}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id=one", policy: *user, expect: *denied}
  - api: PUT /v1/volumes/snapshot
    body: &snapshot {Snapshots: [{SourceVolumeID: data, PluginID: fake, Name: one}]}
    policy: *user
    expect: *denied
  - api: PUT /v1/volume/csi/new/create
    body: &new
      Volumes:
        - ID: new
          Name: new
          PluginID: fake
          RequestedCapacityMin: 1073741824
          RequestedCapacityMax: 4294967296
          RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: file-system}]
    policy: *user
    expect: *denied
  - {api: PUT /v1/volume/csi/new, body: *new, policy: *user, expect: *denied}

  # A token that may write volumes, and may not read plugins.
  - api: GET /v1/plugin/csi/fake
    policy: &no-plugins namespace "default" { capabilities = ["csi-write-volume"] }
    expect: *denied
  - {api: "GET /v1/plugins?type=csi", policy: *no-plugins, expect: *denied}
  - {api: PUT /v1/volume/csi/new/create, body: *new, policy: *no-plugins, expect: *denied}
  - {api: PUT /v1/volume/csi/new, body: *new, policy: *no-plugins, expect: *denied}
  - {api: DELETE /v1/volume/csi/data/delete, policy: *no-plugins, expect: *denied}
  - {cli: plugin status, policy: *no-plugins, expect: &refused {exit: 1, contains: ["403"]}}
  - {cli: volume status -type csi, policy: *no-plugins, expect: *refused}

  # A token that the servers do not know.
  - {cli: "operator api -token unknown /v1/volumes?type=csi", expect: &unknown {matches: ["denied|token"]}}
  - {cli: "operator api -token unknown /v1/volume/csi/data", expect: *unknown}
  - {cli: "operator api -token unknown /v1/volumes/external?plugin_id=fake", expect: *unknown}
  - {cli: "operator api -token unknown /v1/volumes/snapshot?plugin_id=fake", expect: *unknown}
  - {cli: "operator api -token unknown /v1/plugins?type=csi", expect: *unknown}
  - {cli: "operator api -token unknown /v1/plugin/csi/fake", expect: *unknown}
  - {cli: "operator api -token unknown -X DELETE /v1/volume/csi/data", expect: *unknown}
  - {cli: "operator api -token unknown -X DELETE /v1/volume/csi/data/delete", expect: *unknown}
  - {cli: "operator api -token unknown -X DELETE /v1/volume/csi/data/detach?node=a", expect: *unknown}
  - {cli: "operator api -token unknown -X DELETE /v1/volumes/snapshot", expect: *unknown}
  - {cli: "operator api -token unknown -X PUT /v1/volume/csi/new", stdin: "{}", expect: *unknown}
  - {cli: "operator api -token unknown -X PUT /v1/volume/csi/new/create", stdin: "{}", expect: *unknown}
  - {cli: "operator api -token unknown -X PUT /v1/volumes/snapshot", stdin: "{}", expect: *unknown}

  # A token that may write volumes and read plugins.
  - api: PUT /v1/volume/csi/new/create
    body: *new
    policy: &owner |
      namespace "default" { capabilities = ["csi-write-volume"] }
      plugin { policy = "read" }
  - {api: PUT /v1/volumes/snapshot, body: *snapshot, policy: *owner}
  - {api: DELETE /v1/volume/csi/new/delete, policy: *owner}
  - {api: DELETE /v1/volume/csi/data, policy: *owner}
  - api: GET /v1/volumes?type=csi&namespace=*
    expect:
      json: {"[].[Namespace, ID]": [[team-a, data]]}

teardown: true
