description: >
  A job has ended, and its claim can't be freed because the controller does not answer. Only force may deregister the
  volume.
tags: [api, claims, volumes]

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: ControllerUnpublishVolume, hold: detach}
  - {stop: web, wait: false}
  - expect_held: detach
  - {api: DELETE /v1/volume/csi/data, expect: {status: 500}}
  - api: DELETE /v1/volume/csi/data?force=true
  - {api: GET /v1/volume/csi/data, expect: {status: 404}}
  - release: detach
