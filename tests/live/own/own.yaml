description: The user's own files and configuration, with a secret in every place that can have one.

cluster:
  acl: true
  tls: true
  config:
    client: |
      client { node_class = "storage" }
      consul { token = "SECRET-in-the-configuration" }

volumes:
  team/db: {file: db.volume.hcl}
  old: {file: old.volume.hcl}
  plain: {secrets: {key: SECRET-in-the-scenario}}

jobs:
  team/db: {file: db.nomad.hcl}

steps:
  - expand: team/db
    to: 3GiB
  - run: team/db
  - expect_mounts: {client-1: [staging/team/db/*, per-alloc/*/db/*]}
  - cli: volume snapshot list -plugin fake -secret key=SECRET-in-a-flag
  - cli: node status -token 5ec2e700-0000-4000-8000-000000000000
    expect: {exit: 1}
  - api: PUT /v1/volumes/snapshot
    body: {Snapshots: [{SourceVolumeID: plain, PluginID: fake, Name: one, Secrets: {key: SECRET-in-a-body}}]}
  - api: POST /v1/acl/token
    body: {Name: by-api, Type: management}
    expect: {json: {length(SecretID): 36}}
  - cli: acl token create -name by-cli -type management
    expect: {matches: ['Secret ID += [0-9a-f-]{36}$']}
    id: last-request
  - stop: team/db
