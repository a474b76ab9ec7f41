"""A Nomad binary, as every layer knows it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Build:
    """One binary. It is known by its SHA-256, since a patch and its parent report the same version."""

    version: str
    """A version such as `1.7.7`, `1.8.0-beta.1`, `1.8.0-dev` or `1.7.8+ent`, with no leading `v`."""
    sha256: str
    source: str
    """Where the binary came from: `conda-forge`, `hashicorp` or `path`."""
    spec: str
    """What names this build on a command line: `1.7.7`, `bin/nomad` or `bin/nomad@1.8.0-dev`."""
    path: Path
    """Where the binary is on the machine that runs the harness."""
