job "db" {
  group "main" {
    count = 1
    volume "data" {
      type            = "csi"
      source          = "db"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "app" {
      driver = "docker"
      kill_timeout = "10s"
      config {
        image = "example/db:1"
      }
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
