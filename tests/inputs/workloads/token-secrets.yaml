# verdict: pass
description: Secrets in a request's body, on one line of HCL and in a template's output reach no file.
cluster: {acl: true}
steps:
  - api: PUT /v1/var/app
    body: {Items: {db-password: hunter2-body-one, api.token: hunter2-body-two}}
  - cli: var put other password=hunter2-argument
  - cli: acl token create -type management -t '{{ "{{" }}.SecretID}}'
    expect: {matches: '^[0-9a-f-]{36}$'}
  - cli: volume create -
    stdin: |
      id = "data" name = "data" type = "csi" plugin_id = "fake"
      capability { access_mode = "single-node-writer" attachment_mode = "file-system" }
      secrets { user = "hunter2-first" key = "hunter2-second" }
  - expect_calls: {rpc: CreateVolume, request: {secrets: {user: hunter2-first, key: hunter2-second}}}
