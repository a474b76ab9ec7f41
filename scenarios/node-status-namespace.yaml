description: >
  `node status -verbose` lists the CSI volumes in use on the node, whichever namespace they are in.
tags: [cli, namespaces]

known_bugs:
  - id: 17923/cli
    at: status

distinct_values: true
volumes:
  team-a/data: {}

jobs:
  team-a/app: {volumes: [data]}

steps:
  - run: team-a/app
  - cli: node status -verbose {{ nodes["client-1"].id }}
    id: status
    expect:
      matches: ['^CSI Volumes\nID .*\ndata +data ']

teardown: true
