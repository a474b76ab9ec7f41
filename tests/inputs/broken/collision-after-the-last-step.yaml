# nomad: 1.7.7
# verdict: fail isolation/wrong-volume data/foreign protocol/one-volume-a-path
description: The job that gets the wrong volume starts after the last step, which does not wait.
volumes: {a/data: {access: multi-node-multi-writer}, b/data: {access: multi-node-multi-writer}}
jobs: {a/app: {volumes: [data]}, b/app: {volumes: [data]}}
steps:
  - run: a/app
  - fault: {rpc: ControllerPublishVolume, delay: 3s}
  - {run: b/app, wait: false}
