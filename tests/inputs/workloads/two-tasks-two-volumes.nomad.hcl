job "db" {
  datacenters = ["dc1"]

  group "db" {
    volume "wal" {
      type            = "csi"
      source          = "wal"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    volume "tables" {
      type            = "csi"
      source          = "tables"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "wal" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "while sleep 3600; do :; done"]
      }

      volume_mount {
        volume      = "wal"
        destination = "/data"
      }
    }

    task "tables" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "while sleep 3600; do :; done"]
      }

      volume_mount {
        volume      = "tables"
        destination = "/data"
      }
    }
  }
}
