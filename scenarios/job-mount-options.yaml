description: >
  A job's `mount_options` take the place of its volume's, and each `volume_mount` gives its task the volume at its own
  path, read-only or not, and with its own propagation.
tags: [volumes]

distinct_values: true
volumes:
  data: {}
  logs: {}
  cache: {}
  views: {}

jobs:
  both: {volumes: [data], mount_options: {fs_type: xfs, flags: [nodev]}}
  flags: {volumes: [logs], mount_options: {flags: [nosuid]}}
  fs-type: {volumes: [cache], mount_options: {fs_type: xfs}}

steps:
  - run: both
  - run: flags
  - run: fs-type
  - cli: job run -detach -
    stdin: |
      job "views" {
        {{ cluster.placement }}

        group "app" {
          volume "views" {
            type            = "csi"
            source          = "views"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }

          task "app" {
            driver      = "exec"
            kill_signal = "SIGKILL"

            config {
              command = "/bin/sleep"
              args    = ["86400"]
            }

            volume_mount {
              volume      = "views"
              destination = "/writable"
            }

            volume_mount {
              volume      = "views"
              destination = "/read-only"
              read_only   = true
            }

            volume_mount {
              volume           = "views"
              destination      = "/following"
              propagation_mode = "host-to-task"
            }
          }
        }
      }
  - api: GET /v1/job/views/allocations
    eventually: true
    within: 30s
    expect:
      json:
        "[].ClientStatus": [running]

teardown: true
