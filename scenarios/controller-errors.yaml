description: >
  The controller answers with each error that the CSI specification lists for its calls. Nomad must pass the error on,
  change nothing, and carry out the same request when it is made again.
tags: [fault, volumes, snapshots]

distinct_values: true
volumes:
  data: {later: true}
  old: {later: true}

steps:
  - fault: {rpc: CreateVolume, error: INVALID_ARGUMENT, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: NOT_FOUND, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: ALREADY_EXISTS, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: RESOURCE_EXHAUSTED, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: OUT_OF_RANGE, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: INTERNAL, times: 1}
  - {create: data, expect: refused, reason: injected}
  - fault: {rpc: CreateVolume, error: UNKNOWN, times: 1}
  - {create: data, expect: refused, reason: injected}
  - create: data

  - fault: {rpc: ValidateVolumeCapabilities, error: NOT_FOUND, times: 1}
  - {register: old, expect: refused, reason: injected}
  - fault: {rpc: ValidateVolumeCapabilities, error: INTERNAL, times: 1}
  - {register: old, expect: refused, reason: injected}
  - register: old
  - fault: {rpc: ValidateVolumeCapabilities, error: INTERNAL, times: 1}
  - {register: old, expect: refused, reason: injected}

  - fault: {rpc: CreateSnapshot, error: ALREADY_EXISTS, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - fault: {rpc: CreateSnapshot, error: ABORTED, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - fault: {rpc: CreateSnapshot, error: RESOURCE_EXHAUSTED, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - fault: {rpc: CreateSnapshot, error: INTERNAL, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - fault: {rpc: CreateSnapshot, error: UNKNOWN, times: 1}
  - {snapshot: data, expect: refused, reason: injected}
  - snapshot: data

  - fault: {rpc: ListSnapshots, error: ABORTED, times: 1}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: ListSnapshots, error: INTERNAL, times: 1}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: ListSnapshots, error: UNKNOWN, times: 1}
  - {api: "GET /v1/volumes/snapshot?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: ListVolumes, error: ABORTED, times: 1}
  - {api: "GET /v1/volumes/external?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: ListVolumes, error: INTERNAL, times: 1}
  - {api: "GET /v1/volumes/external?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: ListVolumes, error: UNKNOWN, times: 1}
  - {api: "GET /v1/volumes/external?plugin_id=fake", expect: {status: 500}}
  - fault: {rpc: DeleteSnapshot, error: FAILED_PRECONDITION, times: 1}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}", expect: {status: 500}}
  - fault: {rpc: DeleteSnapshot, error: ABORTED, times: 1}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}", expect: {status: 500}}
  - fault: {rpc: DeleteSnapshot, error: INTERNAL, times: 1}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}", expect: {status: 500}}
  - fault: {rpc: DeleteSnapshot, error: UNKNOWN, times: 1}
  - {api: "DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}", expect: {status: 500}}
  - api: DELETE /v1/volumes/snapshot?plugin_id=fake&snapshot_id={{ snapshots.data.id }}

  - fault: {rpc: DeleteVolume, error: FAILED_PRECONDITION, times: 1}
  - {delete: data, expect: refused, reason: injected}
  - fault: {rpc: DeleteVolume, error: INTERNAL, times: 1}
  - {delete: data, expect: refused, reason: injected}
  - delete: data
