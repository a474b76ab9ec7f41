job "web" {
  group "main" {
    count = 2
    volume "data" {
      type            = "csi"
      source          = "photos"
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
    }
    task "app" {
      driver = "docker"
      shutdown_delay = "5s"
      config {
        image = "example/web:1"
      }
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
