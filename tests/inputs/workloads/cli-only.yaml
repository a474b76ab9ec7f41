# verdict: pass
description: Everything is done with the command line, as in a runbook.
steps:
  - cli: volume create -
    stdin: |
      id        = "data"
      name      = "data"
      type      = "csi"
      plugin_id = "fake"
      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }
  - cli: job run -detach -
    stdin: |
      job "db" {
        datacenters = ["dc1"]

        group "db" {
          volume "data" {
            type            = "csi"
            source          = "data"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }

          task "db" {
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
  - {cli: job status db, eventually: true, expect: {matches: 'run +running'}}
  - restart: client-1
  - cli: job stop -detach db
