description: >
  Someone reads the event stream, in which a volume's secrets are left out. The plugin must still get those secrets.
tags: [api, volumes]
requires: {server: ">=1.10.0-beta.1"}

known_bugs:
  - id: 26766
    at: stream

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - api: GET /v1/event/stream?topic=CSIVolume&index=1
    id: stream
  - run: web

teardown: true
