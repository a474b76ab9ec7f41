description: >
  A token for one namespace can't delete a sticky claim of another.
tags: [host-volumes, acl, namespaces]
requires: {server: {since: "1.10", without_bug: 27434}, client: ">=1.10"}

known_bugs:
  - {id: 28205, at: delete}

cluster: {acl: true}

volumes:
  team-a/data: {host: mkdir}

jobs:
  team-a/web: {volumes: [data], sticky: true}

steps:
  - run: team-a/web
  - api: GET /v1/volumes/claims?namespace=team-a
    keep: {claim: "[0].ID"}
  - api: DELETE /v1/volumes/claim/{{ kept.claim }}?namespace=default
    policy: namespace "default" { capabilities = ["host-volume-delete"] }
    expect: {status: 500}
    id: delete

teardown: true
