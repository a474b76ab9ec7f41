locals {
  mode = "multi-node-multi-writer"
}

job "report" {
  namespace = "b"
  type      = "batch"

  group "nightly" {
    restart { attempts = 0 }

    volume "shared" {
      type            = "csi"
      access_mode     = local.mode
      attachment_mode = "file-system"
      source          = "data"
    }

    task "read" {
      driver = "exec"
      env { PAUSE = 2 }

      config {
        command = "/bin/sleep"
        args    = ["${PAUSE}"]
      }

      volume_mount {
        volume      = "shared"
        destination = "/srv/shared"
      }
    }
  }
}
