variable "greeting" {
  default = "hello"
}

job "web" {
  datacenters = ["dc1"]

  group "web" {
    network {
      port "http" {}
    }

    service {
      provider = "nomad"
      port     = "http"
    }

    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "web" {
      driver = "exec"
      kill_signal = "SIGKILL"

      template {
        data        = var.greeting
        destination = "local/greeting"
      }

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
