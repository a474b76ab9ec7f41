description: >
  A plugin's `stage_publish_base_dir` may be anywhere but inside its `mount_dir`.
tags: [cli, plugin]

known_bugs:
  - id: 19441
    at: inside
  - id: 27717
    at: beside

steps:
  - cli: job validate -var base=/csi/data -
    id: inside
    expect: {exit: 1, contains: [StagePublishBaseDir]}
    stdin: &job |
      variable "base" {}

      job "plugin" {
        {{ cluster.placement }}

        group "plugin" {
          task "plugin" {
            driver = "exec"

            config {
              command = "/bin/sh"
            }

            csi_plugin {
              id                     = "other"
              type                   = "node"
              mount_dir              = "/csi"
              stage_publish_base_dir = var.base
            }
          }
        }
      }
  - cli: job validate -var base=/csi-data -
    id: beside
    stdin: *job
