"""Writes a site's folder, and keeps what the user has edited in it."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import dropwhile, takewhile
from pathlib import Path

from pydantic import ValidationError

from mountproof.errors import BadInput
from mountproof.inputs import protect_inputs
from mountproof.plan.model import Stored
from mountproof.plan.site_files import NotImported, Objection, SiteFacts, SiteFile
from mountproof.plan.workload import Workload
from mountproof.results.stored import read_json, write_atomically, write_json
from mountproof.scenario.document import read_text
from mountproof.scenario.load import SITE_MANIFEST
from mountproof.site.found import Found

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
    sources: tuple[SiteFile, ...] | None = None
    """This too is None if an earlier release wrote the site."""
    variable_files: tuple[str, ...] = ()
    removals: tuple[Objection, ...] = ()
    facts: SiteFacts = SiteFacts()


def write_site(
    folder: Path,
    files: Mapping[str, str],
    workload: Workload | None = None,
    found: Found | None = None,
    facts: SiteFacts | None = None,
    *,
    force: bool,
) -> None:
    """`force` overwrites only what an import wrote. Its files that this one lacks go, unless they were edited."""
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder}: this is not a folder")
    found, earlier = found or Found(), _manifest(folder).files
    protect_inputs(folder, lambda name: name in (*files, *earlier, SITE_MANIFEST))
    digests = {name: _digest(text) for name, text in files.items()}
    differing = [name for name in files if _digest_of(folder / name) not in (None, earlier.get(name), digests[name])]
    if foreign := [f"{folder / name}: no import wrote this" for name in differing if name not in earlier]:
        raise BadInput("\n".join([*foreign, "nothing was written; choose another --out, or move these away"]))
    if differing and not force:
        lines = [f"{folder / name}: this was edited" for name in differing]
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

    def relative(path: Path) -> str:
        return os.path.relpath(path.resolve(), folder.resolve())

    manifest = Manifest(
        files=left | digests,
        workload=workload or Workload(),
        not_imported=tuple(found.not_imported),
        sources=tuple(SiteFile(path=relative(path), kind=kind) for path, kind in found.sources.items()),
        variable_files=tuple(map(relative, found.variable_files)),
        removals=tuple(found.removals),
        facts=facts or SiteFacts(),
    )
    write_json(folder / SITE_MANIFEST, manifest)


def read_site(folder: Path) -> tuple[Manifest, list[str]]:
    """Return what was imported, and the lines that say what the import changed."""
    changes = read_text(folder / CHANGES).splitlines() if (folder / CHANGES).exists() else []
    manifest = _manifest(folder)
    if manifest.not_imported is None:
        section = takewhile(str.strip, dropwhile(lambda line: line != f"{NOT_IMPORTED}:", changes))
        reasons = [line.strip() for line in section if line.startswith("  ")]
        files = tuple(NotImported.of_file(Path(each.split(":")[0]), each) for each in reasons)
        manifest = manifest.model_copy(update={"not_imported": files})
    return manifest, changes


def is_site(folder: Path) -> bool:
    with suppress(BadInput):
        return CHANGES in _manifest(folder).files
    return False


def _manifest(folder: Path) -> Manifest:
    path = folder / SITE_MANIFEST
    try:
        manifest = read_json(path, Manifest, newest=FORMAT) if path.exists() else Manifest()
    except ValidationError:
        manifest = Manifest()
    if path.exists() and not manifest.files:
        raise BadInput(f"{path}: this is damaged, or no import wrote it; import into another folder")
    return manifest


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _digest_of(path: Path) -> str | None:
    """A checkout that changes only the line endings is no edit."""
    try:
        return _digest(read_text(path, is_input=False)) if path.exists() else None
    except BadInput:
        return ""
