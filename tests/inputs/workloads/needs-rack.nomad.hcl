job "app" {
  datacenters = ["dc1"]

  constraint {
    attribute = "${meta.rack}"
    value     = "r1"
  }

  group "app" {
    volume "data" {
      type            = "csi"
      source          = "data"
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
