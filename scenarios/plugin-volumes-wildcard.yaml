description: >
  Asked for in all namespaces, the list of a plugin's volumes has those of each.
tags: [api, namespaces]

known_bugs:
  - id: plugin-list-wildcard
    description: Listing volumes with `plugin_id` and `namespace=*` gives none.
    checks: [expectation/api]
    at: list

volumes:
  data: {}
  team-a/logs: {}

steps:
  - api: GET /v1/volumes?type=csi&plugin_id=fake&namespace=*
    id: list
    expect:
      json:
        sort([].ID): [data, logs]
