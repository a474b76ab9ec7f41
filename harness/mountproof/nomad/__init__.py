"""Knows Nomad's API and file formats, and how they differ between versions. No other package reads Nomad's JSON."""
