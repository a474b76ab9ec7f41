description: >
  The scheduler places a single writer while an allocation of a group that its job no longer has is still stopping.
tags: [host-volumes, scheduler]
requires: {server: ">=1.10", client: ">=1.10"}

known_bugs:
  - {id: 28301, at: run}

volumes:
  data: {host: mkdir, access: single-node-single-writer}

jobs:
  slow: {shutdown_delay: 6s}
  web: {volumes: [data]}

steps:
  - run: slow
  - cli: job run -detach -
    stdin: |
      job "slow" {
        {{ cluster.placement }}
        group "renamed" {
          count = 0
          task "app" {
            driver = "exec"
            config {
              command = "/bin/sleep"
            }
          }
        }
      }
  - {run: web, id: run}

teardown: true
