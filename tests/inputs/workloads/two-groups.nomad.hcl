job "shop" {
  update {
    min_healthy_time = "2s"
  }

  dynamic "group" {
    for_each = ["front", "back"]
    labels   = [group.value]

    content {
      volume "own" {
        source          = group.value
        type            = "csi"
        access_mode     = "single-node-writer"
        attachment_mode = "file-system"
      }

      task "serve" {
        kill_signal = "SIGKILL"
        driver      = "exec"

        volume_mount {
          volume      = "own"
          destination = "/srv/${group.value}"
        }

        config {
          command = "/bin/sh"
          args    = ["-c", "sleep 3600"]
        }
      }
    }
  }
}
