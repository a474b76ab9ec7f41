"""Folders that are sent to a machine once, are named by their content, and are checked before each run."""

import hashlib
import io
import tarfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from mountproof.build import Build
from mountproof.errors import HarnessError
from mountproof.hosts.ssh.connection import Connection
from mountproof.hosts.ssh.program import Program, run

TOOLS = ("find", "mktemp", "sha256sum", "tar")

# Each script is one line with no `!` and no backslash, which csh and fish would not pass on as they are.
# $1 is the cache, $2 the upload's name, and $3 the hash of its list of hashes.
_COMMON = (
    'set -e; umask 022; sum=$3; mkdir -p "$1"; cd "$1"; '
    '[ -z "$(find . -maxdepth 0 -not -user 0 -o -maxdepth 0 -perm /022)" ] || '
    '{ echo "root runs what is in $1, so only root may write to it" >&2; exit 1; }; '
    'intact() (cd "./$1" && echo "$sum  SHA256SUMS" | sha256sum -c - && sha256sum -c SHA256SUMS) >/dev/null 2>&1; '
)
_CHECK = _COMMON + 'if intact "$2"; then echo intact; elif [ -e "$2" ]; then echo damaged; fi'
_RECEIVE = _COMMON + (
    'draft=$(mktemp -d .mountproof-upload-XXXXXXXX); drop() { rm -rf --one-file-system "$draft"; }; '
    'trap drop EXIT; trap "exit 1" HUP INT PIPE TERM; mkdir "$draft/new"; tar -xmf - -C "$draft/new"; '
    'intact "$draft/new" || { echo "what arrived has another SHA-256 than expected" >&2; exit 1; }; '
    # Another run may have sent the same meanwhile, and be using it.
    'mv -T "$draft/new" "$2" 2>/dev/null || intact "$2" || { mv -T "$2" "$draft/old"; mv -T "$draft/new" "$2"; }'
)
_SWEEP = (
    'if [ -d "$1" ]; then find "$1/" -mindepth 1 -maxdepth 1 -name ".mountproof-upload-*" -mtime +0 '
    "-print -exec rm -rf --one-file-system {} +; fi"
)


@dataclass(frozen=True)
class Upload:
    kind: str
    title: str
    files: Mapping[str, Path]
    sums: bytes
    """The hashes of the files, in the format of `sha256sum`."""

    @classmethod
    def of_folder(cls, kind: str, title: str, folder: Path) -> "Upload":
        paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
        lines = [
            f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}\n"
            for name, path in paths.items()
            if path.is_file()
        ]
        return cls(kind, title, paths, "".join(lines).encode())

    @classmethod
    def of_build(cls, build: Build) -> "Upload":
        return cls("nomad", f"nomad {build.version}", {"nomad": build.path}, f"{build.sha256}  nomad\n".encode())

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.sums).hexdigest()

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.digest[:24]}"


def place(connection: Connection, upload: Upload, cache: str, *, sudo: bool, sending: Callable[[str], None]) -> None:
    """Make sure that the upload is whole at `cache/upload.name`. If it has to be sent, `sending` gets its title."""
    arguments = (cache, upload.name, upload.digest)
    state = run(connection, _CHECK, *arguments, sudo=sudo).strip()
    if state == "intact":
        return
    sending(f"{upload.title} (its copy there is damaged)" if state else upload.title)
    receiver = Program(connection, ["sh", "-c", _RECEIVE, "sh", *arguments], sudo=sudo)
    with suppress(BrokenPipeError):  # The receiver says why.
        _pack(upload, receiver)
    if not receiver.finish(600):
        raise HarnessError(receiver.exit_reason())


def sweep_drafts(connection: Connection, cache: str, *, sudo: bool) -> list[str]:
    """Remove the drafts that are over a day old. An upload removes its own draft, unless the machine loses power."""
    return run(connection, _SWEEP, cache, sudo=sudo).splitlines()


@dataclass(frozen=True)
class _Writer:
    write: Callable[[bytes], None]


def _pack(upload: Upload, receiver: Program) -> None:
    """Send the upload as a tar in which root owns every file and everyone can read it."""
    with tarfile.open(fileobj=cast(IO[bytes], _Writer(receiver.sendall)), mode="w|", bufsize=256_000) as archive:
        entry = tarfile.TarInfo("SHA256SUMS")
        entry.size = len(upload.sums)
        archive.addfile(entry, io.BytesIO(upload.sums))
        for name, path in upload.files.items():
            entry, status = tarfile.TarInfo(name), path.stat()
            entry.mode = 0o755 if status.st_mode & 0o100 or upload.kind == "nomad" else 0o644
            if path.is_dir():
                entry.type = tarfile.DIRTYPE
                archive.addfile(entry)
            else:
                entry.size = status.st_size
                with path.open("rb") as file:
                    archive.addfile(entry, file)
