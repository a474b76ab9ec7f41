description: >
  A plugin's `stage_publish_base_dir` may be anywhere but inside its `mount_dir`.
tags: [cli, plugin]

known_bugs:
  - url: https://github.com/hashicorp/nomad/pull/19441
    description: A plugin job is accepted with its staging folder inside its `mount_dir`.
    server: {fixed_in: [1.5.12, 1.6.5, 1.7.2]}
    checks: [expectation/cli]
    at: inside
  - url: https://github.com/hashicorp/nomad/pull/27717
    description: A plugin job is refused if the name of its staging folder merely starts with that of its `mount_dir`.
    server: [">=1.5.12,<1.6", ">=1.6.5,<1.7", ">=1.7.2,<1.10.11", ">=1.11,<1.11.5", "==2.0.0"]
    checks: [expectation/cli]
    at: beside

steps:
  - cli: job validate -var base=/csi/data -
    id: inside
    expect: {exit: 1, contains: [StagePublishBaseDir]}
    stdin: &job |
      variable "base" {}

      job "plugin" {
        datacenters = ["dc1"]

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
