"""Tells one state of mountproof's own code from another, which its version number alone does not."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path


@cache
def harness_digest() -> str:
    digest = hashlib.sha256()
    for package in ("mountproof", "mountproof_plugin"):
        root = Path(str(files(package)))
        for path in sorted(each for pattern in ("*.py", "*.j2", "*.binpb") for each in root.rglob(pattern)):
            digest.update(repr((path.relative_to(root).as_posix(), path.read_bytes())).encode())
    return digest.hexdigest()[:16]
