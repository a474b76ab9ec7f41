job "db" {
  datacenters = ["dc1"]

  group "db" {
    volume "data" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "migrate" {
      driver = "exec"
      kill_signal = "SIGKILL"

      lifecycle {
        hook = "prestart"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 2; echo 1 > /data/schema"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }

    task "proxy" {
      driver = "exec"
      kill_signal = "SIGKILL"

      lifecycle {
        hook = "prestart"
        sidecar = true
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "while sleep 3600; do :; done"]
      }
    }

    task "db" {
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

    task "seed" {
      driver = "exec"
      kill_signal = "SIGKILL"

      lifecycle {
        hook = "poststart"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 3"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }

    task "backup" {
      driver = "exec"
      kill_signal = "SIGKILL"

      lifecycle {
        hook = "poststop"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 3; echo 1 > /data/backup"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
