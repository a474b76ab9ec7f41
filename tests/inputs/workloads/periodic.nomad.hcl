job "nightly" {
  datacenters = ["dc1"]

  type = "batch"

  periodic {
    cron = "0 3 29 2 *"
  }

  group "nightly" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "nightly" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 2"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
