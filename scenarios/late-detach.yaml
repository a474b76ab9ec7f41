description: >
  A job starts while the volume of a stopped job is still being detached from the same client. Detaching and staging
  are slow, as they are in a cloud. The volume must stay attached under the new task.
tags: [claims, race]
# A server with bug 15415 sends the attach while the first detach is still open, which overlapping-attach is about.
requires: {server: {without_bug: 15415}}

known_bugs:
  - id: late-detach
    at: start-new

plugin: {layout: split, needs: controller-publish}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  old: {volumes: [data], node: client-1}
  new: {volumes: [data], node: client-1}

steps:
  - run: old
  - fault: {rpc: ControllerUnpublishVolume, hold: detach, times: 1}
  - fault: {rpc: ControllerUnpublishVolume, delay: 3s}
  - fault: {rpc: NodeStageVolume, delay: 1s}
  - stop: old
    wait: false
  - expect_held: detach
  - run: new
    id: start-new
    wait: false
  # Meanwhile the new attach joins the repeated detach in the server's queue of calls to the controller.
  - expect_held: detach
    throughout: 3s
  - release: detach
  - expect_allocs: {new: 1}
  - heal: all
  - expect_allocs: {new: 1}
    throughout: 5s

teardown: true
