job "nightly" {
  type = "batch"

  periodic {
    crons            = ["0 3 29 2 *"]
    prohibit_overlap = true
  }

  group "dump" {
    reschedule {
      attempts  = 0
      unlimited = false
    }

    task "dump" {
      driver = "exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "sleep 2; ls / > /mnt/backups/listing"]
      }
      logs { max_files = 1 }
      volume_mount {
        destination = "/mnt/backups"
        volume      = "backups"
      }
    }

    volume "backups" {
      access_mode     = "single-node-writer"
      source          = "data"
      attachment_mode = "file-system"
      type            = "csi"
    }
  }
}
