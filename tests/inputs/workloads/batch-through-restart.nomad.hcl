job "report" {
  datacenters = ["dc1"]

  type = "batch"

  group "report" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "report" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 18"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
