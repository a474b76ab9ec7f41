"""End-to-end upgrade tests for Nomad's CSI storage."""
