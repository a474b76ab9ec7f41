# verdict: pass
# says: "left_running": []
description: The teardown heals a fault, starts a killed server, and stops a job that only the command line knows.
teardown: true
volumes: {data: {}, other: {}}
jobs: {web: {volumes: [data]}}
steps:
  - fault: {rpc: NodeStageVolume, delay: 100ms}
  - run: web
  - cli: job run -detach -
    stdin: |
      job "db" {
        group "db" {
          volume "v" {
            type            = "csi"
            source          = "other"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }
          task "db" {
            driver      = "exec"
            kill_signal = "SIGKILL"
            config {
              command = "sleep"
              args    = ["1h"]
            }
          }
        }
      }
  - expect_calls: {rpc: NodePublishVolume, volume: other, code: OK}
  - kill: server-1
