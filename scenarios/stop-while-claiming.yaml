description: >
  A job is stopped while its client is still asking for the claim of a volume that is in use elsewhere. When the volume
  is next free, it must not be mounted for that job.
tags: [claims]

known_bugs:
  - id: stopped-allocation-claims
    at: free

cluster: {clients: 2}

# The volume is taken away while the client mounts it, and a plugin that stages or attaches would get its calls in
# another order on each run.
plugin: {capabilities: [list]}

distinct_values: true
volumes:
  data: {access: single-node-writer}

jobs:
  writer: {volumes: [data], node: client-1}
  reader: {volumes: [data], read_only: true, node: client-2}

steps:
  - run: writer
  - {run: reader, wait: false}
  - expect_log: {contains: [volume max claims reached], node: client-2}
  - {stop: reader, wait: false}
  # A client hears of a stop within a second.
  - expect_claims: {data: 1}
    throughout: 2s
  - stop: writer
    id: free
  - expect_calls: {rpc: NodePublishVolume, count: 1}
    throughout: 15s

teardown: true
