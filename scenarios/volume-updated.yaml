description: >
  A volume is registered again with new secrets, context and mount options. The next job's calls must have the new ones.
tags: [volumes, api]
# Before 1.6.3, an update must repeat the volume's capacity.
requires: {server: ">=1.6.3"}

volumes:
  data: {parameters: {pool: fast}, secrets: {key: the-first-key}, mount_options: {fs_type: ext4}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - api: PUT /v1/volume/csi/data
    body:
      Volumes:
        - ID: data
          PluginID: fake
          ExternalID: "{{ volumes.data.external_id }}"
          RequestedCapabilities:
            - {AccessMode: single-node-writer, AttachmentMode: file-system}
            - {AccessMode: multi-node-reader-only, AttachmentMode: file-system}
          MountOptions: {FSType: xfs, MountFlags: [nodev]}
          Secrets: {key: the-second-key}
          Context: {server: moved}
  - api: GET /v1/volume/csi/data
    expect:
      json: {Parameters.pool: fast, Context.server: moved, length(RequestedCapabilities): 2}
  - run: web

teardown: true
