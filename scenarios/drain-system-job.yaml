description: >
  A client is drained while a system job has a volume on it. The plugin must keep running until that volume is unmounted.
tags: [drain, claims]

# Two clients attach the volume at once.
requires: {server: {without_bug: 15415}}

known_bugs:
  - id: drain-of-system-job
    at: drain

cluster: {clients: 2}

distinct_values: true
volumes:
  data: {access: multi-node-multi-writer}

jobs:
  agent: {type: system, volumes: [data], shutdown_delay: 3s}

steps:
  - run: agent
  - drain: client-2
    id: drain
