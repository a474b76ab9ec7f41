"""Lists, reads, writes and removes the files of one case, and never goes through a link or a mount to do so."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.mountinfo import own_mounts
from mountproof.results.case import FOLLOW_UPS

# Only files with these names are ever removed. Whatever else the user keeps in the folder stays.
_FILES_OF_ONE_RUN = (
    "plan.txt",
    "scenario.yaml",
    "history.jsonl",
    "journal.jsonl",
    "records.json",
    "harness.log",
    "crash.txt",
    "ca.pem",
    "logs/*.log",
    "configs/*.hcl",
    "jobs/*/*.hcl",
    "covmeta.*",
    "covcounters.*",
)
CASE_FILES = (*_FILES_OF_ONE_RUN, *(f"{FOLLOW_UPS}/*/{name}" for name in _FILES_OF_ONE_RUN))
_FILE = re.compile("|".join(map(re.escape, CASE_FILES)).replace(r"\*", "[^/]*"))
_DEEPEST = max(name.count("/") for name in CASE_FILES)


def case_paths(root: Path, folder: str) -> list[str]:
    """List a case's files, and then its folders from the deepest up."""
    mounts, path, above = _mount_points(), os.path.realpath(root), list[str]()
    for part in folder.split("/"):
        path = os.path.join(path, part)
        if part == ".." or os.path.islink(path) or path in mounts:
            return above
        above.insert(0, path)
    files = list(_files(path, "", mounts))
    inner = {name.rsplit("/", depth)[0] for name in files for depth in range(1, name.count("/") + 1)}
    return [f"{path}/{name}" for name in (*files, *sorted(inner, reverse=True))] + above


def _files(case: str, below: str, mounts: set[str]) -> Iterator[str]:
    with contextlib.suppress(OSError), os.scandir(f"{case}/{below}") as entries:
        for entry in entries:
            name = below + entry.name
            if entry.is_symlink() or entry.path in mounts:
                continue
            if _FILE.fullmatch(name):
                yield name
            elif entry.is_dir() and name.count("/") < _DEEPEST:
                yield from _files(case, f"{name}/", mounts)


def _mount_points() -> set[str]:
    try:
        return {mount.point.removesuffix("//deleted") for mount in own_mounts()}
    except OSError:
        return set()


def case_files(root: Path, folder: str) -> dict[str, bytes]:
    """Read the files that a case saved, by their paths in the case's folder."""
    case, files = f"{os.path.realpath(root)}/{folder}/", {}
    try:
        for path in filter(os.path.isfile, case_paths(root, folder)):
            with open(path, "rb", buffering=0) as file:
                files[path.removeprefix(case)] = file.readall()
    except OSError as error:
        raise BadInput(f"{error.filename}: can't be read: {error.strerror}") from None
    return files


def write_case(root: Path, folder: str, files: Mapping[str, bytes]) -> None:
    case, made = f"{os.path.realpath(root)}/{folder}", set()
    for name, content in files.items():
        path = f"{case}/{name}"
        parent = os.path.dirname(path)
        if os.path.islink(path) or (parent not in made and os.path.realpath(parent) != parent):
            raise BadInput(f"{path}: a link leads this out of the results; name another folder")
        if parent not in made:
            os.makedirs(parent, exist_ok=True)
            made.add(parent)
        with open(path, "wb") as file:
            file.write(content)


def clear_case(root: Path, folder: str, *, with_parents: bool = False) -> None:
    """The folders above a case's own must stay for as long as another case may be starting in one of them."""
    own = f"{os.path.realpath(root)}/{folder}/"
    for path in case_paths(root, folder):
        if with_parents or f"{path}/".startswith(own):
            with contextlib.suppress(OSError):  # A folder that holds other files stays.
                (os.rmdir if os.path.isdir(path) else os.unlink)(path)


def is_case_file(name: str) -> bool:
    """Whether a case in some folder could write a file with this path within the results."""
    return any(_FILE.fullmatch(name, slash.end()) for slash in re.finditer("/", name))
