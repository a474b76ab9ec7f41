/* The task ignores the signal to stop,
   so Nomad has to wait out its kill_timeout. */
job "db" {
  group "stubborn" {
    task "db" {
      kill_timeout = "35s"
      driver       = "exec"

      volume_mount {
        volume      = "d"
        destination = "/d"
      }

      config {
        command = "/bin/sh"
        args = [
          "-c",
          "trap '' INT; while :; do sleep 1; done", // SIGINT is the default
        ]
      }
    }

    volume "d" {
      type            = "csi"
      access_mode     = "single-node-writer"
      source          = "data"
      attachment_mode = "file-system"
    }
  }
}
