job "db" {
  group "db" {
    dynamic "volume" {
      for_each = ["wal", "tables"]
      labels   = [volume.value]
      content {
        type            = "csi"
        source          = volume.value
        attachment_mode = "file-system"
        access_mode     = "single-node-writer"
      }
    }

    # Both tasks have their own volume at the same path.
    task "wal" {
      driver = "exec"
      config {
        command = "/bin/sleep"
        args    = ["2h"]
      }
      volume_mount {
        destination = "/data"
        volume      = "wal"
      }
    }

    task "tables" {
      volume_mount {
        volume      = "tables"
        destination = "/data"
      }
      kill_signal = "SIGTERM"
      driver      = "exec"
      config {
        command = "/bin/sleep"
        args    = ["3h"]
      }
    }
  }
}
