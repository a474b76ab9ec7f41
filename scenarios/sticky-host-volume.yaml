description: >
  A job with a sticky volume waits out the drain of its client, though another client has a volume of that name. It then
  returns to its own, and keeps its claim while a server replays its log.
tags: [host-volumes, drain, restart]
requires: {server: {since: "1.10", without_bug: 27613}, client: ">=1.10"}

cluster: {clients: 2, restore: log}

volumes:
  data: {host: mkdir}

jobs:
  web: {volumes: [data], sticky: true}

steps:
  - drain: client-2
  - run: web
  - restart: server-1
  - undrain: client-2
  - drain: client-1
  - {expect_allocs: {web: 0}, throughout: 2s}
  # With both clients to choose from, the job could meet the bug that sticky-job-moves shows.
  - drain: client-2
  - undrain: client-1
  - expect_allocs: {web: 1}

teardown: true
