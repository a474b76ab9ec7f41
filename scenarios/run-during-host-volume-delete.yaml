description: >
  A job is submitted while the plugin is deleting its host volume. No task may lose the volume.
tags: [host-volumes, race, fault]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: placed-during-delete, at: release}

volumes:
  data: {host: fake}

jobs:
  web: {volumes: [data]}

steps:
  - fault: {rpc: HostVolumeDelete, hold: deleting}
  - {delete: data, expect: any, wait: false}
  - expect_held: deleting
  - {run: web, wait: false}
  - settle: all
  - {release: deleting, id: release, within: 15s}
  - {stop: web, within: 15s}
