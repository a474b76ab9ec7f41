description: >
  Two jobs share a volume on one client: one starts before an upgrade and one after.
  The volume must have one staging path.
tags: [upgrade, staging]
# Before these, the bug of restart-under-job would get in the way.
requires: {to: [">=1.3.14,<1.4", ">=1.4.9,<1.5", ">=1.5.4"]}

known_bugs:
  - id: staged-twice-across-upgrade
    description: The volume is staged again at the new path, while it is still staged at the old one.
    from: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    to: [">=1.6.11,<1.7", ">=1.7.8"]
    checks: [protocol/one-staging-path]
    at: run-second

plugin: {needs: staging}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  first: {volumes: [data]}
  second: {volumes: [data]}

steps:
  - run: first

upgraded:
  - run: second
    id: run-second
