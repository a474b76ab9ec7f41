description: >
  Unmounting is slow, and a change to another volume makes the leader release a stopped job's claim too. The next job
  starts before the leader has finished. The volume must stay attached under the new task.
tags: [claims, race]

known_bugs:
  - id: late-detach
    sometimes: false

plugin: {needs: controller-publish}

distinct_values: true
volumes:
  data: {access: single-node-writer}
  other: {later: true}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, hold: client, times: 1}
  - fault: {rpc: NodeUnpublishVolume, hold: leader, skip: 1}
  - stop: web
  - create: other
  - expect_held: client
    throughout: 2s
  - release: client
  - expect_claims: {data: 0}
  - run: web
    id: next
    wait: false
  - expect_calls: {rpc: ControllerPublishVolume, code: OK, at_least: 2}
  - release: leader
  - expect_done: next

teardown: true
