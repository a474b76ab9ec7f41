# verdict: pass
description: A token that may only read volumes sees what the operator saw, and can't deregister the volume.
cluster: {acl: true}
volumes: {data: {}}
steps:
  - api: GET /v1/volume/csi/data
    keep: {index: CreateIndex, modes: RequestedCapabilities}
  - cli: volume status data
    keep: {external: '^External ID\s+= (\S+)'}
  - api: GET /v1/volume/csi/data
    policy: &reader namespace "default" { capabilities = ["csi-read-volume"] }
    expect:
      json:
        CreateIndex: "{{ kept.index }}"
        ExternalID: "{{ kept.external }}"
        RequestedCapabilities: "{{ kept.modes }}"
  - api: DELETE /v1/volume/csi/data
    policy: *reader
    expect: {status: 403}
  - cli: volume deregister data
    policy: *reader
    expect: {exit: 1, contains: Permission denied}
  - cli: volume status data
    expect: {contains: "{{ kept.external }}"}
