job "agent" {
  type     = "system"
  priority = 90

  group "agent" {
    constraint {
      attribute = "${node.unique.name}"
      operator  = "regexp"
      value     = "-2$"
    }

    volume "spool" {
      type   = "csi"
      source = "data"

      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "collect" {
      driver = "exec"

      config {
        command = "sleep"
        args    = ["9999"]
      }

      volume_mount {
        volume           = "spool"
        destination      = "/var/spool"
        propagation_mode = "host-to-task"
      }
    }
  }
}
