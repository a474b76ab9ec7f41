job "thumbnails" {
  group "main" {
    count = 1
    volume "data" {
      type            = "csi"
      source          = "photos"
      access_mode     = "multi-node-multi-writer"
      attachment_mode = "file-system"
    }
    task "app" {
      driver = "docker"
      config {
        image = "example/thumbnails:1"
      }
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
