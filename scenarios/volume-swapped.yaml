description: >
  A new version of a job differs only in the source of its volume. Nomad must replace the allocation, release the old
  volume and mount the new one.
tags: [deployment, claims]

distinct_values: true
volumes:
  before: {}
  after: {}

steps:
  - cli: job run -detach -
    stdin: |
      job "web" {
        {{ cluster.placement }}
        group "web" {
          volume "data" {
            type            = "csi"
            source          = "before"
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
              volume      = "data"
              destination = "/data"
            }
          }
        }
      }
  - expect_claims: {before: 1, after: 0}
  - settle: all
  - cli: job run -detach -
    stdin: |
      job "web" {
        {{ cluster.placement }}
        group "web" {
          volume "data" {
            type            = "csi"
            source          = "after"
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
              volume      = "data"
              destination = "/data"
            }
          }
        }
      }
  - expect_claims: {before: 0, after: 1}

teardown: true
