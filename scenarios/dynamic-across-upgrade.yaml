description: >
  A job keeps a dynamic host volume of each kind while the server and the client are upgraded. On mixed versions a volume
  can be made, and none in use can be deleted. Afterwards those of the old release can be deleted.
tags: [host-volumes, upgrade]
requires: {from: ">=1.10"}

volumes:
  made: {host: mkdir}
  plugged: {host: fake}
  adopted: {host: registered}
  newer: {host: fake, later: true}

jobs:
  web: {volumes: [made, plugged, adopted]}
  late: {volumes: [newer]}

steps:
  - run: web

mixed:
  - {delete: plugged, expect: refused, reason: in use}
  - create: newer
  - run: late

upgraded:
  - stop: web
  - run: web
  - stop: web
  - {delete: made, wait: false}
  - {delete: plugged, wait: false}
  - delete: adopted

teardown: true
