# verdict: fail attachments/missing
# says: has been detached from that node
description: >
  Nomad sends each detach twice. If the second is overtaken by the attach of the next allocation on that client,
  the new task runs on a detached disk. Detaching and staging are slow here, as they are in a cloud.
plugin: {layout: split}
volumes: {data: {access: multi-node-multi-writer}}
jobs:
  old: {volumes: [data]}
  new: {volumes: [data]}
steps:
  - run: old
  - fault: {rpc: ControllerUnpublishVolume, hold: detach, times: 1}
  - fault: {rpc: ControllerUnpublishVolume, delay: 3s}
  - fault: {rpc: NodeStageVolume, delay: 1s}
  - {stop: old, wait: false}
  - expect_held: detach
  - {run: new, wait: false}
  - {expect_held: detach, throughout: 3s}
  - release: detach
  - expect_allocs: {new: 1}
  - heal: all
  - {expect_allocs: {new: 1}, throughout: 20s}
