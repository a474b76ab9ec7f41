description: >
  The API's list of a node's volumes must include every volume in use there, `per_alloc` volumes too, on every
  request.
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

teardown: true
