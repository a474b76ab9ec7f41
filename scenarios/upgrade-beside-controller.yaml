description: >
  A client is upgraded under a running job while the plugin's controller on another client stays up.
  The job must keep its task and its volume.
tags: [upgrade, restart, claims]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/13028
    description: The restored allocation claims its volume again before its node's plugin is back, and fails.
    # The fix restores mounts from what the client saved, so it does not help on the way up from a client that saved none.
    from: {fixed_in: [1.4.11, 1.5.7, 1.6.0]}
    checks: [continuity/task-ended, mounts/leaked, claims/leaked, protocol/unstage-before-detach]
    at: upgrade

cluster: {clients: 2}

plugin: {needs: controller-publish}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data], node: client-1}

steps:
  - run: web
  - upgrade: client-1
    id: upgrade
