"""Writes a site's folder, and keeps what the user has edited in it."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

from pydantic import ValidationError

from mountproof.errors import BadInput
from mountproof.plan.model import Stored
from mountproof.plan.workload import NotImported, Workload
from mountproof.results.stored import read_json, write_atomically, write_json
from mountproof.scenario.document import read_text
from mountproof.scenario.load import SITE_MANIFEST

FORMAT = 1
CHANGES = "changes.txt"
NOT_IMPORTED = "Not imported"
"""The heading in `changes.txt` of the files that could not be read."""


class Manifest(Stored):
    format: int = FORMAT
    files: dict[str, str] = {}
    """The SHA-256 of each file as it was written, by its path in the folder."""
    workload: Workload = Workload()
    not_imported: tuple[NotImported, ...] | None = None
    """This is None if an earlier release wrote the site, and only `changes.txt` tells."""


def write_site(
    folder: Path,
    files: Mapping[str, str],
    workload: Workload | None = None,
    not_imported: Sequence[NotImported] = (),
    *,
    force: bool,
) -> None:
    """Files of an earlier import that this one lacks are removed, unless they were edited."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder}: this is not a folder")
    earlier, digests = _manifest(folder, force=force).files, {name: _digest(text) for name, text in files.items()}
    edited = [name for name in files if _digest_of(folder / name) not in (None, earlier.get(name), digests[name])]
    if edited and not force:
        lines = [f"{folder / name}: this was edited, or no import wrote it" for name in edited]
        raise BadInput(
            "\n".join([*lines, "nothing was written; choose another --out, or overwrite these with --force"])
        )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, text)
    stale = {name for name in earlier.keys() - files.keys() if _digest_of(folder / name) in (None, earlier[name])}
    others = {f"scenarios/{path.name}" for path in (folder / "scenarios").glob("*")} - files.keys() - stale
    if others:  # A scenario that the user has edited or added may need the job files of the earlier import.
        stale = {name for name in stale if not name.startswith("jobs/")}
    for name in stale:
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    left = {name: digest for name, digest in earlier.items() if name not in stale}
    write_json(
        folder / SITE_MANIFEST,
        Manifest(files=left | digests, workload=workload or Workload(), not_imported=tuple(not_imported)),
    )


def read_site(folder: Path) -> tuple[Workload, list[str], tuple[NotImported, ...]]:
    """Return the workload that was imported, the lines that say what the import changed, and what it could not read."""
    changes = read_text(folder / CHANGES).splitlines() if (folder / CHANGES).exists() else []
    manifest = _manifest(folder, force=False)
    if manifest.not_imported is not None:
        return manifest.workload, changes, manifest.not_imported
    section = takewhile(str.strip, dropwhile(lambda line: line != f"{NOT_IMPORTED}:", changes))
    reasons = [line.strip() for line in section if line.startswith("  ")]
    return manifest.workload, changes, tuple(NotImported.of_file(Path(each.split(":")[0]), each) for each in reasons)


def _manifest(folder: Path, *, force: bool) -> Manifest:
    path = folder / SITE_MANIFEST
    try:
        return read_json(path, Manifest, newest=FORMAT) if path.exists() else Manifest()
    except ValidationError:
        if force:
            return Manifest()
        raise BadInput(f"{path}: this is damaged, so edits can't be told; import again with --force") from None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _digest_of(path: Path) -> str | None:
    """A checkout that changes only the line endings is no edit."""
    try:
        return _digest(read_text(path)) if path.exists() else None
    except BadInput:
        return ""
