# verdict: pass
description: A volume's storage is registered again under another ID, and keeps its data.
volumes: {data: {}}
jobs: {web: {volumes: [data]}}
steps:
  - run: web
  - stop: web
  - cli: volume deregister data
  - cli: volume register -
    stdin: |
      id          = "renamed"
      name        = "renamed"
      type        = "csi"
      plugin_id   = "fake"
      external_id = "{{ volumes['data'].external_id }}"
      capability {
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }
  - cli: job run -detach -
    stdin: |
      job "reader" {
        datacenters = ["dc1"]

        group "reader" {
          volume "renamed" {
            type            = "csi"
            source          = "renamed"
            access_mode     = "single-node-writer"
            attachment_mode = "file-system"
          }

          task "reader" {
            driver = "exec"
            kill_signal = "SIGKILL"

            config {
              command = "/bin/sh"
              args    = ["-c", "while sleep 3600; do :; done"]
            }

            volume_mount {
              volume      = "renamed"
              destination = "/data"
            }
          }
        }
      }
