job "etl" {
  datacenters = ["dc1"]

  type = "batch"

  group "etl" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "load" {
      driver = "exec"
      kill_signal = "SIGKILL"
      leader = true

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 2"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }

    task "logs" {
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
