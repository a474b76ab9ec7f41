"""Measures speed and memory against their targets: python -m tools.benchmark. docs/speed.md has the method."""
