description: >
  `node status -verbose` lists the CSI volumes in use on the node, whichever namespace they are in.
tags: [cli, namespaces]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/17923
    description: "`node status -verbose` has no row for a volume outside the default namespace."
    cli: {fixed_in: [1.4.13, 1.5.9, 1.6.2]}
    checks: [expectation/cli]
    at: status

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
