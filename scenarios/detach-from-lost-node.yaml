description: >
  A client with a single-writer volume is lost for good. An operator must be able to detach the volume from it, as
  `nomad volume detach` does. This is the case of https://github.com/hashicorp/nomad/issues/12346.
tags: [volumes, fault]

known_bugs:
  - id: detach-unknown-allocation
    at: detach

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  db: {volumes: [data], node: client-2}

steps:
  - run: db
  - lose: client-2
  - detach: data
    id: detach
    node: client-2

teardown: true
