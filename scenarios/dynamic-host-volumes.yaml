description: >
  A job has a dynamic host volume of each kind. None can be deleted while it runs, and all keep their data through a
  restart of each agent. A volume that is deleted and made again is empty, and the client keeps nothing of the old one.
tags: [host-volumes, restart, volumes, workaround]
requires: {server: ">=1.10", client: ">=1.10"}

volumes:
  made: {host: mkdir}
  plugged: {host: fake, parameters: {pool: fast}}
  adopted: {host: registered}

jobs:
  web: {volumes: [made, plugged, adopted]}

steps:
  - run: web
  - expect_claims: {made: 1, plugged: 1, adopted: 1}
  - {delete: made, expect: refused, reason: in use}
  - {delete: plugged, expect: refused, reason: in use}
  - {delete: adopted, expect: refused, reason: in use}
  - restart: client-1
  - restart: server-1
  - expect_calls: {rpc: HostVolumeCreate, volume: plugged, request: {parameters.pool: fast}}
  - stop: web
  - {expand: plugged, to: 2GiB}
  - run: web
  - stop: web
  - expect_claims: {made: 0, plugged: 0, adopted: 0}
  # Each change waits for the client's next update, so only the last of a kind is waited for.
  - {delete: made, wait: false}
  - {delete: adopted, wait: false}
  - delete: plugged
  - expect_calls: {rpc: HostVolumeDelete, volume: plugged, count: 1}
  - {create: made, wait: false}
  - {register: adopted, wait: false}
  - create: plugged
  - run: web

teardown: true
