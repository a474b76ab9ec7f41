job "report" {
  type = "batch"
  group "g" {
    task "sum" {
      volume_mount {
        destination = "/in"
        volume      = "figures"
      }
      config {
        command = "sh"
        args    = ["-c", "exit 3"]
      }
      driver = "exec"
    }
    volume "figures" {
      attachment_mode = "file-system"
      access_mode     = "single-node-writer"
      source          = "data"
      type            = "csi"
    }
  }
}
