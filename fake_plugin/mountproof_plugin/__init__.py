"""A CSI plugin that makes real mounts. It runs on the hosts and imports nothing from the harness."""
