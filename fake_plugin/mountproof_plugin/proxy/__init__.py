"""A proxy between Nomad and the user's own CSI driver. docs/reference/plugins.md describes it."""
