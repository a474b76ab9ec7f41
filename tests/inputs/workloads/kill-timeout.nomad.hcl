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
      kill_timeout = "35s"

      config {
        command = "/bin/sh"
        args    = ["-c", "trap '' INT; while :; do sleep 1; done"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
