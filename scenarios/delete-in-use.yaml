description: >
  Deleting a volume that a job is using is refused, before the plugin is asked to destroy its storage.
tags: [volumes, claims]

known_bugs:
  - id: delete-before-claim-check
    description: The server sends DeleteVolume for a mounted volume, and looks at its claims only afterwards.
    checks: [expectation/calls]
    at: not-asked

volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  # As a careful plugin would. One that trusts Nomad destroys the data.
  - fault: {rpc: DeleteVolume, error: FAILED_PRECONDITION}
  - delete: data
    expect: refused
  - expect_calls: {rpc: DeleteVolume, count: 0}
    id: not-asked
