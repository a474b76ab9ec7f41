variable "seconds" {
  type    = number
  default = 18
}

job "report" {
  region      = "europe"
  datacenters = ["fra1", "ams3"]
  type        = "batch"

  group "monthly" {
    ephemeral_disk { size = 150 }

    volume "out" {
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
      type            = "csi"
      source          = "data"

      mount_options {
        mount_flags = ["noatime"]
      }
    }

    task "render" {
      driver = "exec"

      volume_mount {
        volume      = "out"
        destination = "${NOMAD_ALLOC_DIR}/out"
      }

      config {
        command = "/bin/sleep"
        args    = [format("%d", var.seconds)]
      }
    }
  }
}
