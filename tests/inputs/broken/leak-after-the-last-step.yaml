# verdict: fail mounts/leaked
description: A drain leaks a volume after the last step, which does not wait.
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, volume: data, delay: 8s}
  - {drain: client-1, wait: false}
