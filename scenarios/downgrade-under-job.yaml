description: >
  An upgraded client is rolled back while a job runs on it. Stopping the job must leave nothing mounted.
tags: [upgrade, staging]
# Before these, the bug of restart-under-job would get in the way.
requires: {client: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - id: staging-left-by-downgrade
    description: The old client unstages the old path, the plugin answers OK, and the staging mount stays.
    from: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    to: [">=1.6.11,<1.7", ">=1.7.8"]
    checks: [protocol/same-staging-path, protocol/unstage-before-detach, mounts/leaked]
    at: stop

plugin: {needs: staging}

volumes:
  data: {access: single-node-writer}

jobs:
  web: {volumes: [data]}

steps:
  - upgrade: client-1
  - run: web
  - downgrade: client-1
  - stop: web
    id: stop
