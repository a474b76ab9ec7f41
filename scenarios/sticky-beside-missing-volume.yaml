description: >
  A job with a sticky volume is not placed on a client that lacks its other volume. Nomad checks the two in a random
  order, so several jobs try.
tags: [host-volumes, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - id: 28097/other-volume

volumes:
  data: {host: mkdir}
  missing: {host: mkdir, later: true}

jobs:
  one: &both {volumes: [data, missing], sticky: true}
  two: *both
  three: *both

steps:
  - {run: one, expect: blocked}
  - {run: two, expect: blocked}
  - {run: three, expect: blocked}
