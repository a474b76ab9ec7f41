description: >
  A job is kept with its host volume by a constraint, and needs no sticky claim. It finds its data again after a server's
  restart, and after it has waited out a drain and a collection.
tags: [host-volumes, drain, restart, workaround]
requires: {server: ">=1.10", client: ">=1.10"}

cluster: {clients: 2}

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 1s}

steps:
  - run: web
  - restart: server-1
  - drain: client-1
  - gc: force
  - {expect_allocs: {web: 0}, throughout: 2s}
  - undrain: client-1
  - run: web  # Before 1.11.2, the end of a drain does not wake a job that has no allocation left.

teardown: true
