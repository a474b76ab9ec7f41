# verdict: pass
description: A new version of a job moves it to another volume, through a deployment.
volumes: {old: {}, new: {}}
jobs: {db: {volumes: [old]}}
steps:
  - run: db
  - restart: server-1
  - cli: job run -
    stdin: |
      job "db" {
        datacenters = ["dc1"]

        update {
          min_healthy_time = "1s"
        }

        group "app" {
          volume "data" {
            type            = "csi"
            source          = "new"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }

          task "app" {
            driver = "exec"
            kill_signal = "SIGKILL"

            config {
              command = "/bin/sh"
              args    = ["-c", "while sleep 3600; do :; done"]
            }

            volume_mount {
              volume      = "data"
              destination = "/data"
            }
          }
        }
      }
  - expect_claims: {old: 0, new: 1}
