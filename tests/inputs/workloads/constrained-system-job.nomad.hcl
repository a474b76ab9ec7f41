job "agent" {
  datacenters = ["dc1"]

  type = "system"

  constraint {
    attribute = "${node.unique.name}"
    value     = "client-2"
  }

  group "agent" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "agent" {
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
