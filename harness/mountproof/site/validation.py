"""Finds what in a site's own files the candidate refuses, ignores or has removed, and the origin does not."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from mountproof.build import Build
from mountproof.errors import BadInput
from mountproof.plan.site_files import NotImported, Objection, SiteFile
from mountproof.scenario.document import read_text
from mountproof.scenario.ranges import in_range
from mountproof.site.files import job_name
from mountproof.site.folder import Manifest
from mountproof.site.parser import Parser, Unreadable


class Validated(NamedTuple):
    objections: tuple[Objection, ...] = ()
    not_validated: tuple[str, ...] = ()
    """Each names a file, and says why the two releases could not be compared on it."""


def validate(site: Path, manifest: Manifest, candidate: Build, origins: Sequence[Build]) -> Validated:
    if manifest.sources is None:
        return Validated(not_validated=(f"{site}: an earlier release wrote it; import it again",))
    found = [
        each
        for each in manifest.removals
        if in_range(candidate.version, removed := f">={each.since}-dev")
        and not all(in_range(origin.version, removed) for origin in origins)
    ]
    variable_files = [path for each in manifest.variable_files if (path := _beside(site, each)).exists()]

    def refusal(build: Build, file: SiteFile, path: Path, text: str) -> Unreadable | None:
        parser = Parser(build.path, lambda: build.path, {}, variable_files)
        try:
            if file.kind == "agent":
                parser.check_agent(path, text)
            else:
                parser.check_job(path, text, is_json=file.kind == "json job")
        except Unreadable as error:
            return error
        return None

    def compare(file: SiteFile) -> Objection | str | None:
        path = _beside(site, file.path)
        try:
            text = read_text(path)
            if not (refused := refusal(candidate, file, path, text)):
                return None
            if all(refusal(each, file, path, text) for each in origins):
                return f"{path}:{refused.line}: neither release accepts it on this machine: {refused.cause}"
        except BadInput as error:
            return str(error)
        except OSError as error:
            return f"{path}: the builds don't run on this machine: {error.strerror}"
        name = NotImported.of_file(path, "", job_name(text)).name
        said = f"Nomad {candidate.version} refuses this: {refused.cause}"
        return Objection(name=name, place=f"{path}:{refused.line}", text=said)

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        outcomes = list(pool.map(compare, manifest.sources))
    # A file that is refused for a removal has been named for it already, and with the remedy.
    found += [
        each
        for each in outcomes
        if isinstance(each, Objection) and not any(_is_about(each, known) for known in found if known.since)
    ]
    return Validated(tuple(found), tuple(each for each in outcomes if isinstance(each, str)))


def _beside(site: Path, relative: str) -> Path:
    return Path(os.path.relpath(site.resolve() / relative))


def _is_about(refusal: Objection, removal: Objection) -> bool:
    is_same_file = Path(refusal.place.rpartition(":")[0]).name == Path(removal.place.rpartition(":")[0]).name
    return is_same_file and removal.name.rpartition(".")[2] in refusal.text
