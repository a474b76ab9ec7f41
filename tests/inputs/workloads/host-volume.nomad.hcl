job "cache" {
  group "cache" {
    volume "scratch" {
      source = "scratch"
      type   = "host"
    }

    task "redis" {
      volume_mount {
        volume      = "scratch"
        destination = "/scratch"
      }

      driver       = "exec"
      kill_timeout = "0s"

      config {
        command = "sleep"
        args    = ["1h"]
      }
    }
  }
}
