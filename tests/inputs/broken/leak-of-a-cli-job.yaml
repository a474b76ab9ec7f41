# verdict: fail mounts/leaked
description: The job and the drain that leaks its volume both come from the command line.
volumes: {data: {}}
steps:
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
  - expect_calls: {rpc: NodePublishVolume, code: OK}
  - fault: {rpc: NodeUnpublishVolume, volume: data, delay: 8s}
  - cli: node drain -enable -yes -detach {{ nodes["client-1"].id }}
