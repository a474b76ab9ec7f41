description: >
  A dynamic host volume is refused while either the server or the client is older than 1.10, and leaves nothing behind.
  Once both are upgraded, it can be made and used.
tags: [host-volumes, upgrade]
requires: {from: "<1.10", to: ">=1.10"}

volumes:
  data: {host: mkdir, later: true}

jobs:
  web: {volumes: [data]}

mixed:
  - {create: data, expect: refused}

upgraded:
  - create: data
  - run: web

teardown: true
