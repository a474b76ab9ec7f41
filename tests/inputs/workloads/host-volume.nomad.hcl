job "cache" {
  datacenters = ["dc1"]

  group "cache" {
    volume "scratch" {
      type   = "host"
      source = "scratch"
    }

    task "cache" {
      driver = "exec"
      kill_signal = "SIGKILL"

      config {
        command = "/bin/sh"
        args    = ["-c", "while sleep 3600; do :; done"]
      }

      volume_mount {
        volume      = "scratch"
        destination = "/scratch"
      }
    }
  }
}
