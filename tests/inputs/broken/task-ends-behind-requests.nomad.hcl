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

    task "exporter" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 22"]
      }
    }
  }
}
