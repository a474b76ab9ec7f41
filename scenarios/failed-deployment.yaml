description: >
  A broken version takes over a single-writer volume and fails. Nomad must go back to the version before it, which
  must get the volume and its data again.
tags: [deployment, claims]
# Older servers refuse the progress deadline of 0 with which a broken version fails at once.
requires: {server: ">=1.6"}

# A replacement on the same client races with the unstage and the detach of the allocation before it, which
# publish-during-unstage and late-detach are about. This plugin does neither.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  db: {volumes: [data], update: {auto_revert: true}}

steps:
  - run: db
  - deploy: db
  - {deploy: db, broken: true, expect: reverted}

teardown: true
