# verdict: fail mounts/leaked
description: A drain leaks one volume, while a fault keeps another volume's call failing.
volumes: {data: {}, other: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: CreateSnapshot, volume: other, error: INTERNAL}
  - {snapshot: other, expect: refused}
  - fault: {rpc: NodeUnpublishVolume, volume: data, delay: 8s}
  - drain: client-1
