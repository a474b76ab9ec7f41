description: >
  A plugin's job is changed to give the plugin another ID. Garbage collection then removes the record of the old one.
tags: [plugin]

known_bugs:
  - url: https://github.com/hashicorp/nomad/issues/20225
    description: The record of a plugin's old ID is never collected, and there is no way to remove it.
    server: {fixed_in: [1.6.11, 1.7.8, 1.8.0]}
    checks: [expectation/cli]
    at: collected
  - id: renamed-plugin-skipped
    description: Garbage collection skips a plugin whose record still names a job, so that of an old ID stays again.
    server: [">=1.8.12,<1.9", ">=1.9.8"]
    checks: [expectation/cli]
    at: collected

steps:
  # The servers make the record from the job, so the task need not answer as a plugin.
  - cli: job run -detach -var plugin=before -
    stdin: &job |
      variable "plugin" {}

      job "renamed" {
        datacenters = ["dc1"]
        type        = "system"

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
