description: >
  The list of a plugin's volumes can be narrowed by a prefix of their IDs.
tags: [api, volumes]

known_bugs:
  - id: plugin-list-prefix
    at: list

distinct_values: true
volumes:
  data: {}
  logs: {}

steps:
  - api: GET /v1/volumes?type=csi&plugin_id=fake&prefix=da
    id: list
    expect:
      json:
        "[].ID": [data]
