description: >
  A volume with no mount options can be registered again, unchanged, while it is in use, and keeps its claim.
tags: [volumes, claims]

# Earlier releases can't expand volumes, and refuse every update of a volume that is in use.
requires: {server: ">=1.6.3"}

known_bugs:
  - id: absent-mount-options
    at: again

# `distinct_values` would give the volume mount options.
volumes:
  data: {parameters: {pool: fast}, secrets: {key: for-the-plugin}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - register: data
    id: again
  - expect_claims: {data: 1}

teardown: true
