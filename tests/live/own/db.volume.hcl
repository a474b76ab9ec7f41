id        = "db"
name      = "production-db"
type      = "csi"
plugin_id = "aws-ebs0"

capacity_min = "1GiB"
capacity_max = "2GiB"

capability {
  access_mode     = "single-node-writer"
  attachment_mode = "file-system"
}

secrets {
  password = "SECRET-in-a-volume-file&<"
}
