"""Finding, checking and caching Nomad binaries."""

from mountproof.releases.resolver import Releases

__all__ = ["Releases"]
