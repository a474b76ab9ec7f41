description: >
  A volume that has mount options can be registered again, unchanged, while it is in use. This is the workaround for
  absent-mount-options.
tags: [volumes, claims, workaround]

# Earlier releases refuse every update of a volume that is in use.
requires: {server: ">=1.6.3"}

# `distinct_values` would give the volume a context, and 24922 would lose it.
volumes:
  data: {mount_options: {flags: [noatime]}}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - register: data
  - expect_claims: {data: 1}

teardown: true
