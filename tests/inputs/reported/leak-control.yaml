# verdict: fail mounts/leaked
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, delay: 8s}
  - drain: client-1
