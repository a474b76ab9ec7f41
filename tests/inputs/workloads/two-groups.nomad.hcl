job "shop" {
  datacenters = ["dc1"]

  update {
    min_healthy_time = "2s"
  }

  group "front" {
    volume "data" {
      type            = "csi"
      source          = "front"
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

  group "back" {
    volume "data" {
      type            = "csi"
      source          = "back"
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
