description: >
  When a plugin's volumes are listed with `namespace=*`, the list must include the volumes of every namespace.
tags: [api, namespaces]

known_bugs:
  - id: plugin-list-wildcard
    at: list

distinct_values: true
volumes:
  data: {}
  team-a/logs: {}

steps:
  - api: GET /v1/volumes?type=csi&plugin_id=fake&namespace=*
    id: list
    expect:
      json:
        sort([].ID): [data, logs]
