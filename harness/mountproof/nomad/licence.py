"""The licence that an Enterprise server needs. It goes into the server's environment, and into no file."""

import os
from pathlib import Path

from mountproof.errors import BadInput


def licence() -> str | None:
    if text := os.environ.get("NOMAD_LICENSE"):
        return text.strip()
    if not (path := os.environ.get("NOMAD_LICENSE_PATH")):
        return None
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise BadInput(f"NOMAD_LICENSE_PATH names {path}, which can't be read: {error.strerror}") from None


def needs_licence(version: str) -> bool:
    return "+ent" in version
