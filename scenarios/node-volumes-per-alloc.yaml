description: >
  The list of a node's volumes has every volume in use there, `per_alloc` ones too, each time it is asked for.
tags: [api, volumes]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/17923
    description: A `per_alloc` volume is never in its node's list, and makes other volumes drop out of it at random.
    checks: [expectation/api]
    at: list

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
