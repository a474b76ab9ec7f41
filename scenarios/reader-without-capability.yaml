description: >
  The plugin can't attach a volume read-only, and a job asks to read one. Nomad must attach it as usual, and publish it
  read-only.
tags: [volumes, plugin]

known_bugs:
  - id: read-only-without-capability
    at: run

plugin: {read_only_attach: false}

distinct_values: true
volumes:
  data: {access: multi-node-reader-only}

jobs:
  reader: {volumes: [data], read_only: true}

steps:
  - run: reader
    id: run

teardown: true
