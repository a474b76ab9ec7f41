description: >
  Only a controller can delete or expand a volume's storage. When the plugin has no controller, both must be refused,
  and the volume can still be deregistered.
tags: [cli, plugin, volumes]

known_bugs:
  - id: 18234
    at: delete

plugin: {layout: node-only}

distinct_values: true
volumes:
  data: {}

steps:
  - cli: volume delete data
    id: delete
    expect: {exit: 1}
  - {expand: data, to: 2GiB, expect: refused, reason: no controller}
  - api: GET /v1/volume/csi/data
  - delete: data
  - api: GET /v1/volume/csi/data
    expect: {status: 404}
