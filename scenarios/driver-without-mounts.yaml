description: >
  A job asks for a volume, and its only task has a driver that can't mount one. The allocation must fail and say so,
  before the volume is claimed or attached. With a second task that can mount the volume, the job must run.
tags: [volumes]

distinct_values: true
volumes:
  data: {}

steps:
  - cli: job run -detach -
    stdin: |
      job "raw" {
        {{ cluster.placement }}
        group "raw" {
          reschedule {
            attempts  = 0
            unlimited = false
          }
          volume "data" {
            type            = "csi"
            source          = "data"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }
          task "raw" {
            driver = "raw_exec"
            config { command = "/bin/true" }
          }
        }
      }
  - api: GET /v1/job/raw/allocations
    eventually: true
    within: 30s
    expect:
      json: {"length([].TaskStates.raw.Events[] | [?contains(DisplayMessage, 'no task supports CSI')])": 1}
  - expect_claims: {data: 0}
  - expect_calls: {rpc: ControllerPublishVolume, count: 0}
  - cli: job run -detach -
    stdin: |
      job "both" {
        {{ cluster.placement }}
        group "both" {
          volume "data" {
            type            = "csi"
            source          = "data"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }
          task "raw" {
            driver      = "raw_exec"
            kill_signal = "SIGKILL"
            config {
              command = "/bin/sleep"
              args    = ["86400"]
            }
          }
          task "app" {
            driver      = "exec"
            kill_signal = "SIGKILL"
            config {
              command = "/bin/sleep"
              args    = ["86400"]
            }
            volume_mount {
              volume      = "data"
              destination = "/data"
            }
          }
        }
      }
  - api: GET /v1/job/both/allocations
    eventually: true
    within: 30s
    expect:
      json: {"[].TaskStates.app.State": [running]}

teardown: true
