description: >
  A volume with no mount options can be registered again, unchanged, while it is in use, and keeps its claim.
tags: [volumes, claims]

# Until volumes could be expanded, none could be updated while in use.
requires: {server: ">=1.6.3"}

known_bugs:
  - id: absent-mount-options
    description: Leaving out `mount_options` counts as changing them, so a volume that has none can't be updated while in use.
    server: {since: 1.6.3}
    checks: [expectation/refused]
    at: again

volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - register: data
    id: again
  - expect_claims: {data: 1}
