job "convert" {
  datacenters = ["dc1"]

  type = "batch"

  parameterized {}

  group "convert" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "convert" {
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
