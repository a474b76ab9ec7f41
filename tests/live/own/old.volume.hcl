id          = "old"
type        = "csi"
plugin_id   = "aws-ebs0"
external_id = "vol-0123"

capability {
  access_mode     = "multi-node-reader-only"
  attachment_mode = "file-system"
}
