"""Finding, checking and caching Nomad binaries."""
