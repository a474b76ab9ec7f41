description: >
  A job stops just after the client of the only controller has been restarted. Its volume must be detached once the
  controller is back.
tags: [restart, claims, plugin]

known_bugs:
  - id: claim-skips-detach
    at: stop

cluster: {clients: 2, job_clients: 1}

plugin: {layout: split, needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-2}

steps:
  - run: web
  # The client can't report the controller while the controller does not answer.
  - fault: {rpc: GetPluginCapabilities, node: client-1, hold: info}
  - restart: client-1
    wait: false
  - api: GET /v1/plugin/csi/fake
    expect:
      json: {length(Controllers): 0}
    eventually: true
  - stop: web
    id: stop
    wait: false
  - expect_mounts: {client-2: []}
  - expect_allocs: {web: 0}
  - release: info
  - expect_plugin: healthy

teardown: true
