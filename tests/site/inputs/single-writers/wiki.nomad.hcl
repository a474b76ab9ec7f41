job "wiki" {
  group "main" {
    count = 1
    volume "data" {
      type            = "csi"
      source          = "wiki"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "app" {
      driver = "docker"
      config {
        image = "example/wiki:1"
      }
      volume_mount {
        volume      = "data"
        destination = "/data"
      }
    }
  }
}
