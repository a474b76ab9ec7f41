description: >
  Only a controller can delete a volume's storage. With none, `volume delete` is refused,
  and the volume can still be deregistered.
tags: [cli, plugin, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/18234
    description: Deleting a volume whose plugin has no controller panics in the server.
    server: {fixed_in: [1.4.13, 1.5.9, 1.6.2]}
    checks: [agents/panic]
    at: delete

plugin: {layout: node-only}

volumes:
  data: {}

steps:
  - cli: volume delete data
    id: delete
    expect: {exit: 1}
  - api: GET /v1/volume/csi/data
  - delete: data
  - api: GET /v1/volume/csi/data
    expect: {status: 404}
