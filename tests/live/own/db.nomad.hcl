variable "greeting" {
  default = "hello"
}

job "db" {
  region      = "eu"
  datacenters = ["eu-west-1"]

  # Met only if the scenario's agent configuration took effect.
  constraint {
    attribute = "${node.class}"
    value     = "storage"
  }

  group "db" {
    volume "data" {
      type            = "csi"
      source          = "db"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "db" {
      driver      = "exec"
      kill_signal = "SIGKILL"

      env {
        DB_PASSWORD = "SECRET-in-a-job-file"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "echo ${var.greeting} $DB_PASSWORD > /data/note; while /bin/sleep 1000; do :; done"]
      }

      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
