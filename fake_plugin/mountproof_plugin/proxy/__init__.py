"""Stands between Nomad and the user's own driver. docs/drivers.md describes it."""
