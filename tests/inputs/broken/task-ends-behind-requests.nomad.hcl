job "db" {
  group "db" {
    task "exporter" { # It gives up after a while, which a main task must not.
      driver = "raw_exec"
      config {
        command = "sleep"
        args    = ["22"]
      }
    }

    volume "pgdata" {
      source          = "data"
      type            = "csi"
      read_only       = false
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }

    task "postgres" {
      driver       = "exec"
      kill_timeout = "1s"
      config {
        command = "/bin/sleep"
        args    = ["86400"]
      }
      resources { memory = 64 }
      volume_mount {
        volume      = "pgdata"
        destination = "/var/lib/postgresql/data"
      }
    }
  }
}
