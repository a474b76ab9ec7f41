description: >
  Two namespaces each have a volume with the same ID in use on one client. The API's list of that node's volumes must
  include both.
tags: [api, namespaces]

known_bugs:
  - id: node-list-by-id
    at: list

# With no staging, the two volumes can't collide on the client as they do in staging-collision.
plugin: {capabilities: [controller-publish]}

distinct_values: true
volumes:
  team-a/data: {}
  team-b/data: {}

jobs:
  team-a/app: {volumes: [data]}
  team-b/app: {volumes: [data]}

steps:
  - run: team-a/app
  - run: team-b/app
  - api: GET /v1/volumes?type=csi&namespace=*&node_id={{ nodes["client-1"].id }}
    id: list
    expect:
      json:
        sort([].Namespace): [team-a, team-b]

teardown: true
