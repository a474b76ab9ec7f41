job "shipper" {
  datacenters = ["dc1"]

  type = "system"

  group "shipper" {
    volume "logs" {
      type            = "csi"
      source          = "logs"
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
    }

    task "shipper" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "while sleep 3600; do :; done"]
      }

      volume_mount {
        volume      = "logs"
        destination = "/logs"
      }
    }
  }
}
