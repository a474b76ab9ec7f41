description: >
  The controller gets a volume's secrets when it detaches the volume, as it did when it attached it.
tags: [volumes, plugin]

known_bugs:
  - id: detach-without-secrets
    description: The client drops a volume's secrets from ControllerUnpublishVolume, though the server sends them.
    checks: [expectation/calls]
    at: detached

volumes:
  data:
    secrets: {password: for-the-controller}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - stop: web
  - expect_claims: {data: 0}
  - expect_calls:
      rpc: ControllerUnpublishVolume
      request:
        keys(secrets || `{}`): [password]
    id: detached
