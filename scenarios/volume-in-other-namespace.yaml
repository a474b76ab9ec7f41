description: >
  A token for one namespace can't register a volume in another, by naming that in the volume and its own in the request.
tags: [acl, api, namespaces]

known_bugs:
  - {id: 24396, at: register}

cluster: {acl: true}

volumes:
  team-a/data: {}

steps:
  - api: PUT /v1/volume/csi/twin?namespace=default
    policy: |
      namespace "default" { capabilities = ["csi-write-volume"] }
      plugin { policy = "read" }
    body:
      Volumes:
        - ID: twin
          Namespace: team-a
          PluginID: fake
          ExternalID: twin
          RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: file-system}]
    expect: {status: 403}
    id: register
