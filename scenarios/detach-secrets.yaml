description: >
  The controller must get a volume's secrets in the call that detaches the volume, as it does in the call that
  attaches it.
tags: [volumes, plugin]

known_bugs:
  - id: detach-without-secrets
    at: stop

distinct_values: true
volumes:
  data:
    secrets: {password: for-the-controller}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
    id: stop
  - expect_claims: {data: 0}
  - expect_calls:
      rpc: ControllerUnpublishVolume
      request:
        keys(secrets || `{}`): [password]

teardown: true
