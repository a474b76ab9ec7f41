# verdict: fail mounts/leaked
description: A known bug names one volume, and another one leaks.
known_bugs:
  - {description: The cache leaks., checks: mounts/leaked, subject: cache, sometimes: true}
volumes: {data: {}, cache: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - fault: {rpc: NodeUnpublishVolume, volume: data, delay: 8s}
  - drain: client-1
