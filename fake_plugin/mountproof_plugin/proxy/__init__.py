"""A proxy between Nomad and the user's own CSI driver. docs/drivers.md describes it."""
