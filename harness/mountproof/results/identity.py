"""The identity of a case: its plan, builds and options, and mountproof's own code.

A saved result stands in for running a case only if the two have one identity.
"""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path

from mountproof.history.records import CaseBegan
from mountproof.scenario.bugs import catalogue_file
from mountproof_plugin.secret_tags import TAG


def digest_of(parts: Iterable[str]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def identity_of(header: CaseBegan) -> str:
    """A digest of the header as it is stored, without what only says where the scenario and the builds were found.

    The tags of secrets are left out too, since each run makes them with a key of its own.
    """
    text = header.model_dump_json(exclude={"again": True, "flags": True, "builds": {"__all__": {"source"}}})
    return digest_of([TAG.sub("<secret>", text)])


@cache
def harness_digest() -> str:
    """Tells one state of mountproof's code and known bugs from another, which its version number alone does not."""
    digest = hashlib.sha256(catalogue_file().read_bytes())
    for package in ("mountproof", "mountproof_plugin"):
        root = Path(str(files(package)))
        for path in sorted(each for pattern in ("*.py", "*.j2", "*.binpb") for each in root.rglob(pattern)):
            digest.update(repr((path.relative_to(root).as_posix(), path.read_bytes())).encode())
    return digest.hexdigest()[:16]
