description: >
  Nomad must refuse a volume that is not whole, a change to what makes a volume what it is, and a request about a
  volume or a plugin that does not exist. It must say why, and change nothing.
tags: [api, volumes]

# Nomad refuses another topology only if the plugin has said where the volume is.
plugin: {fake_only: true}

volumes:
  data: {name: data, parameters: {pool: fast}, topology: {zone: east}, secrets: {key: for-the-plugin}}

steps:
  - api: PUT /v1/volume/csi/new
    body:
      Volumes:
        - &new
          ID: new
          Name: new
          ExternalID: "{{ volumes.data.external_id }}"
          PluginID: nothing
          RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: file-system}]
    expect: {status: 500, contains: no CSI plugin named}
  - {api: PUT /v1/volume/csi/new, body: {Volumes: []}, expect: {status: 500, contains: missing volume definition}}
  - {api: PUT /v1/volume/csi/new, body: {Volumes: [{Name: new}]}, expect: {status: 500, contains: missing volume id}}
  - {api: PUT /v1/volume/csi/new, body: {Volumes: 1}, expect: {status: 400}}
  - {api: PUT /v1/volume/csi/new/create, body: {Volumes: []}, expect: {status: 500, contains: missing volume definition}}
  - {api: PUT /v1/volume/csi/new/create, body: {Volumes: 1}, expect: {status: 400}}
  - {api: PUT /v1/volume/csi/new/create, body: {Volumes: [*new]}, expect: {status: 500, contains: no CSI plugin named}}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, SnapshotID: one, CloneID: other}]}
    expect: {status: 500, contains: only one of}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, RequestedTopologies: {Required: [{}]}}]}
    expect: {status: 500, contains: missing segments}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, RequestedTopologies: {Preferred: [{}]}}]}
    expect: {status: 500, contains: missing segments}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, RequestedCapacityMin: 2048, RequestedCapacityMax: 1024}]}
    expect: {status: 500, contains: cannot be less than}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, Name: ""}]}
    expect: {status: 500, contains: missing Name}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [{<<: *new, PluginID: fake, RequestedCapabilities: [{AccessMode: any, AttachmentMode: file-system}]}]}
    expect: {status: 500, contains: unknown volume access mode}
  - api: PUT /v1/volume/csi/new
    body: {Volumes: [{<<: *new, PluginID: fake, RequestedCapabilities: [{AccessMode: single-node-writer}]}]}
    expect: {status: 500, contains: unknown volume attachment mode}
  - api: POST /v1/volumes
    body: {Volumes: [*new], PolicyOverride: true}
    expect: {status: 500, contains: no CSI plugin named}
  - api: PUT /v1/volume/csi/new/create
    body: {Volumes: [*new], PolicyOverride: true}
    expect: {status: 500, contains: no CSI plugin named}
  - api: PUT /v1/volume/csi/new?namespace=nothing
    body: {Volumes: [{<<: *new, PluginID: fake}]}
    expect: {status: 500, contains: nonexistent namespace}

  # This update is accepted, and each one after it differs from it in one way.
  - api: PUT /v1/volume/csi/data
    body:
      Volumes:
        - &same
          <<: *new
          ID: data
          Name: data
          PluginID: fake
          RequestedCapacityMin: 1073741824
          RequestedCapacityMax: 1125899906842624
          RequestedTopologies: {Required: [Segments: {zone: east}]}
          Secrets: {key: for-the-plugin}
  - {api: PUT /v1/volume/csi/data, body: {Volumes: [{<<: *same, Name: other}]}, expect: {status: 500, contains: name cannot be updated}}
  - {api: PUT /v1/volume/csi/data, body: {Volumes: [{<<: *same, ExternalID: other}]}, expect: {status: 500, contains: external ID cannot be updated}}
  - {api: PUT /v1/volume/csi/data, body: {Volumes: [{<<: *same, CloneID: other}]}, expect: {status: 500, contains: clone ID cannot be updated}}
  - {api: PUT /v1/volume/csi/data, body: {Volumes: [{<<: *same, SnapshotID: other}]}, expect: {status: 500, contains: snapshot ID cannot be updated}}
  - {api: PUT /v1/volume/csi/data, body: {Volumes: [{<<: *same, Parameters: {pool: slow}}]}, expect: {status: 500, contains: parameters cannot be updated}}
  - api: PUT /v1/volume/csi/data
    body: {Volumes: [{<<: *same, RequestedTopologies: {Required: [Segments: {zone: west}]}}]}
    expect: {status: 500, contains: topology request update}
  - api: PUT /v1/volume/csi/data
    body: {Volumes: [{<<: *same, RequestedCapacityMin: 1024, RequestedCapacityMax: 2048}]}
    expect: {status: 500}
  - api: PUT /v1/volume/csi/data/create
    body: {Volumes: [{<<: *same, RequestedCapacityMin: 4294967296, RequestedCapacityMax: 2147483648}]}
    expect: {status: 500, contains: equal to min}
    when: {server: ">=1.6.3"}

  - {api: POST /v1/volume/csi/data, expect: {status: 405}}
  - {api: DELETE /v1/volume/csi/nothing, expect: {status: 500, contains: volume not found}}
  - {api: DELETE /v1/volume/csi/nothing/delete, expect: {status: 500, contains: volume not found}}
  - {api: "DELETE /v1/volume/csi/nothing/detach?node={{ nodes['client-1'].id }}", expect: {status: 500, contains: no such volume}}
  - {api: DELETE /v1/volume/csi/data/detach, expect: {status: 400}}
  - {api: "DELETE /v1/volume/csi/data?force=perhaps", expect: {status: 400}}
  - {api: GET /v1/volume/csi/data/create, expect: {status: 405}}
  - {api: GET /v1/volume/csi/data/create/more, expect: {status: 404}}
  - {api: GET /v1/volume/csi/data/delete, expect: {status: 405}}
  - {api: GET /v1/volume/csi/, expect: {status: 500, contains: missing volume ID}}
  - {api: GET /v1/plugin/csi/, expect: {status: 500, contains: missing plugin ID}}
  - {api: GET /v1/plugin/csi/fake/and/more, expect: {status: 404}}
  - {api: "GET /v1/volume/csi/data?index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes?type=csi&index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes/external?plugin_id=fake&index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake&index=latest", expect: {status: 400}}
  - {api: "GET /v1/plugin/csi/fake?index=latest", expect: {status: 400}}
  - {api: "GET /v1/plugins?type=csi&index=latest", expect: {status: 400}}
  - {api: GET /v1/plugins, expect: {json: {"@": []}}}
  - {api: GET /v1/plugin/csi/nothing, expect: {status: 404}}
  - {api: DELETE /v1/plugin/csi/fake, expect: {status: 405}}
  - {api: "DELETE /v1/plugins?type=csi", expect: {status: 405}}
  - {api: "DELETE /v1/volumes?type=csi", expect: {status: 405}}
  - {api: "DELETE /v1/volumes/external?plugin_id=fake", expect: {status: 405}}
  - {api: "GET /v1/volumes/external?plugin_id=fake&per_page=-1", expect: {status: 500, contains: cannot be negative}}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake&per_page=-1", expect: {status: 500, contains: cannot be negative}}
  - {api: PUT /v1/volumes/snapshot, body: {Snapshots: 1}, expect: {status: 400}}
  - {api: PUT /v1/volumes/snapshot, body: {Snapshots: [null]}, expect: {status: 500, contains: cannot be nil}}
  - {api: "GET /v1/volumes/external?plugin_id=nothing", expect: {status: 500, contains: no such plugin}}
  - {api: "GET /v1/volumes/snapshot?plugin_id=nothing", expect: {status: 500, contains: no such plugin}}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=nothing&snapshot_id=one", expect: {status: 500, contains: no such plugin}}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake", expect: {status: 500, contains: missing SnapshotID}}
  - {api: PUT /v1/volumes/snapshot, body: {Snapshots: [{SourceVolumeID: nothing, Name: one}]}, expect: {status: 500, contains: no such volume}}
  - {api: PUT /v1/volumes/snapshot, body: {Snapshots: [{SourceVolumeID: data}]}, expect: {status: 500, contains: missing Name}}
  - api: PUT /v1/volumes/snapshot
    body: {Snapshots: [{SourceVolumeID: data, Name: one, PluginID: nothing}]}
    expect: {status: 500, contains: no such plugin}

  - api: GET /v1/volumes?type=csi
    expect:
      json: {"[].[ID, Name]": [[data, data]]}
  - api: GET /v1/volume/csi/data
    expect:
      json: {Parameters: {pool: fast}, Capacity: 1073741824, RequestedCapacityMin: 1073741824}
  - expect_calls: {rpc: CreateVolume, count: 1}
