description: >
  A dynamic host volume that a `per_alloc` request uses is listed with its allocation, and can't be deleted.
tags: [host-volumes, volumes]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 28198, at: run}

volumes:
  data[0]: {host: mkdir}

jobs:
  web: {volumes: [data], per_alloc: true}

steps:
  - {run: web, id: run}
  - {delete: "data[0]", expect: any}

teardown: true
