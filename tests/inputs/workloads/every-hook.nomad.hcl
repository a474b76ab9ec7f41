locals {
  tasks = {
    migrate = { hook = "prestart", sidecar = false, script = "sleep 2; echo 1 > /db/schema" }
    proxy   = { hook = "prestart", sidecar = true, script = "exec sleep 3600" }
    db      = { hook = "", sidecar = false, script = "exec sleep 3600" }
    seed    = { hook = "poststart", sidecar = false, script = "sleep 3" }
    backup  = { hook = "poststop", sidecar = false, script = "sleep 3; echo 1 > /db/backup" }
  }
}

job "db" {
  group "primary" {
    dynamic "task" {
      for_each = local.tasks
      labels   = [task.key]

      content {
        driver      = "exec"
        kill_signal = "SIGKILL"

        dynamic "lifecycle" {
          for_each = task.value.hook == "" ? [] : [task.value]
          content {
            hook    = lifecycle.value.hook
            sidecar = lifecycle.value.sidecar
          }
        }

        config {
          command = "/bin/sh"
          args    = ["-c", task.value.script]
        }

        volume_mount {
          volume      = "db"
          destination = "/db"
        }
      }
    }

    volume "db" {
      source          = "data"
      access_mode     = "single-node-writer"
      type            = "csi"
      attachment_mode = "file-system"
    }
  }
}
