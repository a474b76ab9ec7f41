description: >
  A volume allows only reading, and is not in use. A job that wants to write to it must get neither a claim nor a mount.
tags: [scheduler, claims]

distinct_values: true
volumes:
  docs: {access: multi-node-reader-only}

steps:
  - cli: job run -detach -
    stdin: |
      job "web" {
        {{ cluster.placement }}
        group "web" {
          volume "data" {
            type            = "csi"
            source          = "docs"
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
  - api: GET /v1/job/web/evaluations
    eventually: true
    expect:
      json: {"length([?Status == 'blocked'])": 1}
  - expect_claims: {docs: 0}

teardown: true
