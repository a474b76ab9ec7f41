job "convert" {
  type = "batch"

  parameterized {
    payload       = "forbidden"
    meta_optional = ["seconds"]
  }

  meta = { seconds = "2" }

  group "worker" {
    volume "media" {
      attachment_mode = "file-system"
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
    }

    task "encode" {
      driver = "exec"

      volume_mount {
        destination = "/media/"
        volume      = "media"
      }

      config {
        args    = ["${NOMAD_META_seconds}"]
        command = "/bin/sleep"
      }
    }
  }
}
