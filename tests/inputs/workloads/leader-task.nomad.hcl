job "etl" {
  type = "batch"

  group "etl" {
    volume "work" {
      source          = "data"
      attachment_mode = "file-system"
      access_mode     = "single-node-writer"
      type            = "csi"
    }

    task "logs" {
      driver      = "exec"
      kill_signal = "SIGKILL"

      volume_mount {
        volume      = "work"
        destination = "/logs"
        read_only   = true
      }

      config {
        command = "/bin/sleep"
        args    = ["3600"]
      }
    }

    task "load" {
      leader = true
      driver = "exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 2 && echo loaded > /output/done"]
      }

      volume_mount {
        volume      = "work"
        destination = "/output"
      }
    }
  }
}
