description: >
  The cluster is upgraded while a rolling deployment has replaced one allocation with a `per_alloc` volume and not yet
  the other. A single-writer job is then deployed on mixed versions.
tags: [upgrade, deployment]
requires: {from: {without_bug: 13028/restart}}

# A replacement on the same client races with the unstage and the detach of the allocation before it, which
# publish-during-unstage and late-detach are about. This plugin does neither.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  single: {access: single-node-writer}
  own[0]: {}
  own[1]: {}

jobs:
  db: {volumes: [single], update: rolling}
  queue: {volumes: [own], count: 2, per_alloc: true, update: {min_healthy_time: 5s}}

steps:
  - run: db
  - run: queue
  - {deploy: queue, wait: false, id: rollout}
  - expect_calls: {rpc: NodePublishVolume, at_least: 4}
mixed:
  - expect_done: rollout
  - deploy: db
upgraded:
  - revert: db

teardown: true
