description: >
  A volume that a writer or a reader is using can't be deregistered, even by force, and can't lose the capability or
  the mount options that it is used with.
tags: [api, claims, volumes]

volumes:
  data: {mount_options: {fs_type: ext4}, parameters: {pool: fast}, secrets: {key: for-the-plugin}}
  docs: {access: multi-node-reader-only, parameters: {pool: slow}, secrets: {key: for-the-readers}}

jobs:
  writer: {volumes: [data]}
  reader: {volumes: [docs], read_only: true}

steps:
  - run: writer
  - run: reader
  - {api: DELETE /v1/volume/csi/data, expect: &refused {status: 500}}
  - {api: DELETE /v1/volume/csi/docs, expect: *refused}
  - {api: "DELETE /v1/volume/csi/data?force=true", expect: *refused}
  - {api: "DELETE /v1/volume/csi/docs?force=true", expect: *refused}
  - api: PUT /v1/volume/csi/data
    body:
      Volumes:
        - &changed
          ID: data
          PluginID: fake
          ExternalID: "{{ volumes.data.external_id }}"
          RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: file-system}]
          MountOptions: {FSType: xfs}
    expect: *refused
  - api: PUT /v1/volume/csi/data
    body:
      Volumes:
        - <<: *changed
          RequestedCapabilities: [{AccessMode: multi-node-reader-only, AttachmentMode: file-system}]
          MountOptions: {FSType: ext4}
    expect: *refused
  - expect_claims: {data: 1, docs: 1}
  - stop: reader
  - api: DELETE /v1/volume/csi/docs

teardown: true
