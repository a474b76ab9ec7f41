"""The storage behind a cluster."""
