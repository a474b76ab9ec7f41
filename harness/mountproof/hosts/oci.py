"""Makes an image archive in the OCI layout loadable by Docker, which reads only the `manifest.json` of an archive."""

import io
import json
import tarfile
from pathlib import PurePosixPath
from typing import Any


def with_docker_manifest(archive: bytes, architecture: str) -> bytes:
    """Return the archive with a `manifest.json` for its image. Any other archive is left for the engine to judge."""
    data = io.BytesIO(archive)
    try:
        with tarfile.open(fileobj=data, mode="r:") as tar:
            if "manifest.json" in (members := {str(PurePosixPath(each.name)): each for each in tar}):
                return archive

            def document(name: str) -> Any:
                return json.load(tar.extractfile(members[name]) or io.BytesIO())

            image = document("index.json")
            while "manifests" in image:
                image = document(_blob(_choose(image["manifests"], architecture)))
        manifest = json.dumps([{"Config": _blob(image["config"]), "Layers": list(map(_blob, image["layers"]))}])
    except (tarfile.TarError, LookupError, ValueError, TypeError):
        return archive
    data.seek(0)
    with tarfile.open(fileobj=data, mode="a") as tar:
        entry = tarfile.TarInfo("manifest.json")
        entry.size = len(manifest)
        tar.addfile(entry, io.BytesIO(manifest.encode()))
    return data.getvalue()


def _choose(entries: list[Any], architecture: str) -> Any:
    """If no image for Linux has this architecture, the first is taken, so that the error can say what it is for."""

    def fit(entry: Any) -> tuple[bool, bool]:
        platform = entry.get("platform", {})
        return platform.get("os", "linux") == "linux", platform.get("architecture") == architecture

    return max(entries, key=fit)


def _blob(descriptor: Any) -> str:
    return f"blobs/{descriptor['digest'].replace(':', '/')}"
