description: >
  Two jobs share a volume on one client, the client restarts, and one job stops.
  The volume must stay staged for the other.
tags: [restart, staging]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/25813
    description: After a client restart, stopping one job unstages the volume under the other.
    # It came with the change that restores mounts without calling the plugin: https://github.com/hashicorp/nomad/pull/17840
    client: [">=1.4.11,<1.5", ">=1.5.7"]
    checks: [protocol/unpublish-before-unstage, mounts/staging-missing, continuity/mount-changed]
    at: stop-first

plugin: {needs: staging}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first
  - run: second
  - restart: client-1
  - stop: first
    id: stop-first
