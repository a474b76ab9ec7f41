description: >
  A plugin's job is changed to give the plugin another ID. Garbage collection must then remove the record of the old
  ID.
tags: [plugin]
# On a server with bug 24456, forced garbage collection skips records as recent as this scenario's.
requires: {server: {without_bug: 24456}}

known_bugs:
  - id: 20225
    at: collected
  - id: renamed-plugin-skipped
    at: collected

steps:
  # The servers make the record from the job, so the task need not answer as a plugin.
  - cli: job run -detach -var plugin=before -
    stdin: &job |
      variable "plugin" {}

      job "renamed" {
        {{ cluster.placement }}
        type        = "system"
        constraint {
          attribute = "${node.unique.name}"
          value     = "client-1"
        }

        group "plugin" {
          task "plugin" {
            driver      = "exec"
            kill_signal = "SIGKILL"

            config {
              command = "/bin/sh"
              args    = ["-c", "sleep 3600"]
            }

            csi_plugin {
              id             = var.plugin
              type           = "node"
              mount_dir      = "/csi"
              health_timeout = "1h"
            }
          }
        }
      }
  - api: GET /v1/job/renamed/allocations
    eventually: true
    within: 30s
    expect:
      json:
        "[].ClientStatus": [running]
  - api: GET /v1/plugin/csi/before
  - cli: job run -detach -var plugin=after -
    stdin: *job
  - api: GET /v1/job/renamed/allocations
    eventually: true
    within: 30s
    expect:
      json:
        "[?DesiredStatus == 'run'].ClientStatus": [running]
        length([?ClientStatus == 'complete' || ClientStatus == 'failed']): 1
  - gc: force
  - cli: plugin status
    id: collected
    eventually: true
    within: 8s
    expect: {contains: [after], lacks: [before]}

teardown: true
