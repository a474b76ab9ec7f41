description: >
  When a plugin is read with `namespace=*`, the answer must list the allocations that run the plugin.
tags: [api, namespaces, plugin]

known_bugs:
  - id: 20537
    at: read

steps:
  - api: GET /v1/plugin/csi/fake?namespace=*
    id: read
    expect:
      json:
        Allocations[?NodeName == 'client-1'].NodeName: [client-1]
