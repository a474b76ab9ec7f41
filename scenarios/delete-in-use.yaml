description: >
  A job is using a volume, and an operator tries to delete it. Nomad must refuse, and must not ask the plugin to
  destroy the volume's storage.
tags: [volumes, claims]

known_bugs:
  - id: delete-before-claim-check
    at: not-asked
    checks: [expectation/calls]

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  # The plugin refuses, as a careful one would. delete-destroys-data has one that trusts Nomad.
  - fault: {rpc: DeleteVolume, error: FAILED_PRECONDITION}
  - delete: data
    expect: refused
  - expect_calls: {rpc: DeleteVolume, count: 0}
    id: not-asked

teardown: true
