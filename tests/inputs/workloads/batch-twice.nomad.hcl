job "report" {
	type = "batch"

	group "append" {
		task "append" {
			driver = "exec"

			template {
				destination = "local/run.sh"
				data = <<-EOT
				# volume "decoy" { type = "csi" }
				sleep 1
				echo {{ env "NOMAD_ALLOC_ID" }} >> /reports/log
				EOT
			}

			config {
				command = "/bin/sh"
				args = ["local/run.sh"]
			}

			volume_mount {
				volume = "reports"
				destination = "/reports"
				read_only = false
			}
		}

		volume "reports" {
			source = "data"
			type = "csi"
			attachment_mode = "file-system"
			access_mode = "single-node-writer"
		}
	}
}
