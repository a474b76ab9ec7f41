description: >
  Nomad must refuse a host volume that is not whole, a change to what makes it what it is, a request about one that does
  not exist, and a token without the right. It must place a volume by its constraints, and list volumes as it is asked to.
tags: [host-volumes, api, acl]
requires: {server: {since: 1.10.0, without_bug: 27434}, client: ">=1.10"}

cluster: {clients: 2, acl: true}

volumes:
  data: {host: fake, nodes: [client-1]}
  team/data-2: {host: mkdir, nodes: [client-2]}

steps:
  - api: PUT /v1/volume/host/create
    body:
      Volume:
        <<: &new {Name: new, PluginID: mkdir}
        Name: ""
    expect: {status: 500, contains: missing name}
  - {api: PUT /v1/volume/host/create, body: {}, expect: {status: 500}}
  - {api: PUT /v1/volume/host/create, body: {Volume: 1}, expect: {status: 400}}
  - {api: PUT /v1/volume/host/register, body: {}, expect: {status: 500}}
  - {api: PUT /v1/volume/host/register, body: {Volume: 1}, expect: {status: 400}}
  - {api: PUT /v1/volume/host/create, body: {Volume: {<<: *new, ID: one}}, expect: {status: 500, contains: invalid ID}}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, ID: &unknown 00000000-1111-2222-3333-444444444444}}
    expect: {status: 500, contains: does not exist}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, RequestedCapacityMinBytes: 2, RequestedCapacityMaxBytes: 1}}
    expect: {status: 500, contains: capacity_max}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, RequestedCapabilities: [{AccessMode: multi-node-multi-writer, AttachmentMode: file-system}]}}
    expect: {status: 500, contains: invalid access mode}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, RequestedCapabilities: [{AccessMode: single-node-writer, AttachmentMode: any}]}}
    expect: {status: 500, contains: invalid attachment mode}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, Constraints: [{Operand: distinct_hosts}]}}
    expect: {status: 500, contains: invalid constraint}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, Constraints: [{Operand: regexp, RTarget: "("}]}}
    expect: {status: 500, contains: invalid constraint}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, Constraints: [{LTarget: "${node.unique.name}", Operand: "=", RTarget: none}]}}
    expect: {status: 500, contains: no node meets constraints}
  - {api: PUT /v1/volume/host/create, body: {Volume: {<<: *new, PluginID: none}}, expect: {status: 500}}
  - {api: PUT /v1/volume/host/create, body: {Volume: {<<: *new, NodePool: none}}, expect: {status: 500, contains: pool}}
  - {api: PUT /v1/volume/host/create, body: {Volume: {<<: *new, NodeID: *unknown}}, expect: {status: 500, contains: node}}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, Namespace: none}}
    expect: {status: 500, contains: namespace}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, NodeID: "{{ nodes['client-1'].id }}", Parameters: {mode: rwx}}}
    expect: {status: 500, contains: mode}
  - api: PUT /v1/volume/host/register
    body: {Volume: {Name: new, HostPath: /tmp}}
    expect: {status: 500, contains: node ID is required}
  - api: PUT /v1/volume/host/register
    body: {Volume: {Name: new, NodeID: "{{ nodes['client-1'].id }}"}}
    expect: {status: 500, contains: host path is required}
  - api: PUT /v1/volume/host/register
    body: {Volume: {Name: new, NodeID: "{{ nodes['client-1'].id }}", HostPath: /no/such/folder}}
    expect: {status: 500, contains: no such file}
  - api: PUT /v1/volume/host/create
    body: {Volume: {Name: data, PluginID: mkdir, NodeID: "{{ nodes['client-1'].id }}"}}
    expect: {status: 500, contains: already exists}

  - api: PUT /v1/volume/host/create
    body:
      Volume:
        <<: &same {ID: "{{ volumes.data.id }}", Name: data, PluginID: fake-host}
        NodeID: "{{ nodes['client-2'].id }}"
    expect: {status: 500, contains: node ID cannot be updated}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *same, NodePool: all}}
    expect: {status: 500, contains: node pool cannot be updated}
  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *same, RequestedCapacityMaxBytes: 1}}
    expect: {status: 500, contains: existing provisioned capacity}

  - {api: GET /v1/volume/host/00000000-1111-2222-3333-444444444444, expect: {status: 404}}
  - {api: DELETE /v1/volume/host/00000000-1111-2222-3333-444444444444, expect: {status: 500, contains: no such volume}}
  - {api: DELETE /v1/volumes/claim/00000000-1111-2222-3333-444444444444, expect: {status: 500}}
  - {api: "GET /v1/volume/host/{{ volumes.data.id }}?namespace=team", expect: {status: 404}}
  - {api: "GET /v1/volume/host/{{ volumes.data.id }}?index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes?type=host&index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes/claims?index=latest", expect: {status: 400}}
  - {api: "GET /v1/volumes?type=host&filter=(", expect: {status: 400}}

  - api: GET /v1/volumes?type=host
    policy: &outsider namespace "team" { policy = "write" }
    expect: {json: {"@ || `[]`": []}}
  - {api: GET /v1/volumes/claims, policy: *outsider, expect: &denied {status: 403}}
  - {api: "GET /v1/volume/host/{{ volumes.data.id }}", policy: *outsider, expect: *denied}
  - {api: "DELETE /v1/volume/host/{{ volumes.data.id }}", policy: *outsider, expect: *denied}
  - {api: PUT /v1/volume/host/create, body: {Volume: *new}, policy: *outsider, expect: *denied}
  - {api: PUT /v1/volume/host/register, body: {Volume: *new}, policy: *outsider, expect: *denied}
  - {api: "PUT /v1/volume/host/create?namespace=team", body: {Volume: {<<: *new, Namespace: default}}, policy: *outsider, expect: *denied}
  - {cli: "operator api -token unknown /v1/volumes?type=host", expect: &no-token {matches: ["denied|token"]}}
  - {cli: operator api -token unknown /v1/volumes/claims, expect: *no-token}

  - {api: "GET /v1/volumes?type=host&namespace=*&per_page=1", expect: {json: {length(@): 1}}}
  - {api: "GET /v1/volumes?type=host&prefix=da", expect: {json: {"[].Name": [data]}}}
  - {api: "GET /v1/volumes?type=host&prefix=none", expect: {json: {"@ || `[]`": []}}}
  - {api: "GET /v1/volumes?type=host&namespace=*&node_pool=default", expect: {json: {length(@): 2}}}
  - {api: "GET /v1/volumes?type=host&namespace=*&node_pool=none", expect: {json: {"@ || `[]`": []}}}
  - api: GET /v1/volumes?type=host&namespace=*&node_id={{ nodes["client-2"].id }}
    expect: {json: {"[].Name": [data-2]}}
  - api: GET /v1/volumes?type=host&namespace=*&filter=Name=="data-2"
    expect: {json: {"[].Name": [data-2]}}

  - api: PUT /v1/volume/host/create
    body: {Volume: {<<: *new, Constraints: [&second {LTarget: "${node.unique.name}", Operand: "=", RTarget: client-2}]}}
    keep: {made: Volume.ID}
    expect:
      json: {Volume.NodeID: "{{ nodes['client-2'].id }}", Volume.NodePool: default, Volume.State: pending}
  - {api: "GET /v1/volume/host/{{ kept.made }}", expect: {json: {Constraints: [*second]}}}
  # Only client-1 has no volume of this name.
  - api: PUT /v1/volume/host/create
    body: {Volume: {Name: data-2, PluginID: mkdir}}
    expect: {json: {Volume.NodeID: "{{ nodes['client-1'].id }}"}}
