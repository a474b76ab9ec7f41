description: >
  The API's list of a node's volumes must include every volume in use there, `per_alloc` volumes too, on every
  request. The list for another namespace must have none of them.
tags: [api, volumes]

known_bugs:
  - id: 17923/api
    at: list

distinct_values: true
volumes:
  one: {}
  two: {}
  three: {}
  vol[0]: {}
  team-a/idle: {}

jobs:
  plain: {volumes: [one, two, three]}
  indexed: {volumes: [vol], per_alloc: true}

steps:
  - run: plain
  - run: indexed
  - api: GET /v1/volumes?type=csi&namespace=*&node_id={{ nodes["client-1"].id }}
    id: list
    samples: 50
    expect:
      json:
        sort([].ID): [one, three, two, "vol[0]"]
  - api: GET /v1/volumes?type=csi&namespace=team-a&node_id={{ nodes["client-1"].id }}
    expect:
      json: {"[].ID": []}

teardown: true
