description: >
  A client restarts, twice, under a running job. The job must keep its task and its mounts.
tags: [restart]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/16809
    description: An allocation that is restored before its plugin fails, and is unmounted under its running task.
    client: {fixed_in: [1.3.14, 1.4.9, 1.5.4]}
    checks: [mounts/missing, continuity, protocol/unstage-before-detach]
    # Nothing that the plugin does decides which of the two the client restores first.
    sometimes: true

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - run: web
  - restart: client-1
  - restart: client-1
