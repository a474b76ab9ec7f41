description: >
  An ACL policy can grant each capability for host volumes.
tags: [host-volumes, acl]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 27434, at: apply}

cluster: {acl: true}

steps:
  - cli: acl policy apply storage -
    stdin: |
      namespace "default" {
        capabilities = ["host-volume-create", "host-volume-register", "host-volume-read", "host-volume-delete"]
      }
    id: apply
