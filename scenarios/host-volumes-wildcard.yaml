description: >
  With `namespace=*`, a token must be shown only the host volumes of the namespaces that it may read.
tags: [host-volumes, api, acl, namespaces]
requires: {server: {since: 1.10.0, without_bug: 27434}, client: ">=1.10"}

known_bugs:
  - {id: host-list-ignores-acl, at: list}

cluster: {acl: true}

volumes:
  theirs: {host: mkdir}
  team/ours: {host: mkdir}

steps:
  - api: GET /v1/volumes?type=host&namespace=*
    id: list
    policy: namespace "team" { policy = "read" }
    expect: {json: {"[].Name": [ours]}}
