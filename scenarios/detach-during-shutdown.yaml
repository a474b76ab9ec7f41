description: >
  Two jobs share a volume on one client. One is waiting out its shutdown delay when the other stops.
  The volume must stay attached until both have ended.
tags: [claims, race]

known_bugs:
  - id: detach-during-shutdown
    description: The volume is detached while a task that is shutting down still has it mounted.
    checks: [protocol/unstage-before-detach]
    at: stop-quick
  - url: https://github.com/hashicorp/nomad/issues/24130
    description: The volume is unmounted and detached while the task still runs.
    server: {fixed_in: [1.10.6, 1.11.0]}
    checks: [mounts/missing]
    at: stop-quick

plugin: {needs: controller-publish}

volumes:
  data: {access: multi-node-multi-writer}

jobs:
  slow: {volumes: [data], shutdown_delay: 8s}
  quick: {volumes: [data]}

steps:
  - run: slow
  - run: quick
  # So that the detach is not overtaken by an early unmount, where both happen.
  - fault: {rpc: NodeUnpublishVolume, delay: 1s}
  - stop: slow
    wait: false
  - stop: quick
    id: stop-quick
  - expect_allocs: {slow: 0}
  - expect_claims: {data: 0}
