# verdict: fail claims/sticky-lost
# says: "bug": "sticky-claim-not-saved"
description: A sticky claim lives through the restart of a server.
requires: {server: ">=1.10", client: ">=1.10"}
jobs: {sticky: {file: sticky.nomad.hcl}}
steps:
  - cli: volume create -
    stdin: |
      type      = "host"
      name      = "data"
      plugin_id = "mkdir"
      node_id   = "{{ nodes["client-1"].id }}"
      parameters { mode = "0777" }
      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }
  - run: sticky
  - api: GET /v1/volumes/claims
    expect:
      json: {"length(@)": 1}
  - restart: server-1
