description: >
  The scheduler still finds a volume after its plugin is redeployed, its job is restarted and its node is drained.
  This scenario guards against the "missing CSI Volume" error of https://github.com/hashicorp/nomad/issues/17332.
tags: [plugin, scheduler, restart, drain]

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - redeploy_plugin: all
  - restart_alloc: web
  # The job is stopped and then run, since `restart_job` would race the old allocation's unmount with the new mount.
  - stop: web
  - expect_mounts: {client-1: [], client-2: []}
  - expect_claims: {data: 0}
  - run: web
  # Whichever client the job is on, one of the two drains moves it.
  - drain: client-1
    keep_plugin: true
  - expect_allocs: {web: 1}
  - expect_mounts: {client-1: []}
  - expect_claims: {data: 1}
  - undrain: client-1
  - drain: client-2
    keep_plugin: true
  - expect_allocs: {web: 1}
  - expect_claims: {data: 1}
  - expect_mounts: {client-2: []}

teardown: true
