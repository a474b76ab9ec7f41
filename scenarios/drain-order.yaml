description: >
  A client is drained. Its plugin must outlast the job that needs it, so that the volume is unmounted and the job
  moves to the other client with its data.
tags: [drain, claims]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/14348
    description: The drain stops the plugin first, so the volume stays mounted and ends up on two clients.
    server: {fixed_in: [1.3.14, 1.4.9, 1.5.4]}
    checks: [mounts/leaked, protocol/unstage-before-detach, claims/two-nodes]
    at: drain

cluster: {clients: 2}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1, shutdown_delay: 3s}
  successor: {volumes: [data], node: client-2}

steps:
  - run: web
  - drain: client-1
    id: drain
  - stop: web
  - run: successor
