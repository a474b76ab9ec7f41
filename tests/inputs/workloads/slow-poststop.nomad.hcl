variables {
  volume = "data"
}

job "db" {
  group "store" {
    shutdown_delay = "1s"

    task "dump" {
      lifecycle { hook = "poststop" }
      driver = "exec"
      config {
        command = "/bin/sleep"
        args    = [35]
      }
      volume_mount {
        volume      = var.volume
        destination = "/dump"
      }
    }

    volume "data" {
      type            = "csi"
      source          = var.volume
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
      per_alloc       = false
    }

    task "db" {
      driver      = "exec"
      kill_signal = "SIGKILL"
      config {
        command = "sleep"
        args    = ["1d"]
      }
    }
  }
}
