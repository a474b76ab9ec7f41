description: >
  Asked for in all namespaces, a plugin's record lists the allocations that run it.
tags: [api, namespaces, plugin]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/20537
    description: With `namespace=*`, a plugin's record lists no allocations.
    server: {fixed_in: [1.8.0]}
    checks: [expectation/api]
    at: read

steps:
  - api: GET /v1/plugin/csi/fake?namespace=*
    id: read
    expect:
      json:
        Allocations[].NodeName: [client-1]
