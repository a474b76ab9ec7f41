description: >
  Nomad must refuse a request that takes a capability which the plugin lacks, and must not pass it on to the plugin.
tags: [api, plugin, snapshots]

plugin: {capabilities: [staging]}

distinct_values: true
volumes:
  data: {}

steps:
  - {api: "GET /v1/volumes/external?plugin_id=fake", expect: &refused {status: 500}}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake", expect: *refused}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id=one", expect: *refused}
  - {api: PUT /v1/volumes/snapshot, body: {Snapshots: [{SourceVolumeID: data, Name: one}]}, expect: *refused}
  - {expand: data, to: 2GiB, expect: refused, reason: not implemented, when: {server: ">=1.6.3"}}
  - expect_log: {contains: "code = Unimplemented", count: 0}
