"""Inspects a file to learn whether it is Nomad, which architecture it is for, and which version it is."""

import hashlib
import mmap
import re
import struct
import subprocess
import sys
from pathlib import Path

from mountproof.architectures import ARCHITECTURES, this_architecture
from mountproof.errors import BadInput
from mountproof.releases.source import is_release

_UNSUPPORTED_ELF_MACHINES = {3: "386", 21: "ppc64", 22: "s390x", 40: "arm", 243: "riscv64"}
_ELF_MACHINES = _UNSUPPORTED_ELF_MACHINES | {each.elf_machine: each.name for each in ARCHITECTURES.values()}
_ELF_LINUX_ABIS = (0, 3)
_OTHER_FORMATS = {
    b"\xcf\xfa\xed\xfe": "a program for macOS, and the hosts run Linux (build with GOOS=linux)",
    b"\xca\xfe\xba\xbe": "a program for macOS, and the hosts run Linux (build with GOOS=linux)",
    b"MZ": "a program for Windows, and the hosts run Linux (build with GOOS=linux)",
    b"PK\x03\x04": "a zip file, not a Nomad binary (unpack it first)",
    b"#!": "a script, not a Nomad binary",
}
# Go keeps the names of functions even in a stripped binary.
_AGENT_FUNCTION = b"nomad/command/agent.(*Command).Run"
_VERSION_DEADLINE = 60


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def why_not_nomad(path: Path, architecture: str) -> str | None:
    """Say what the file is, unless it is a whole Nomad binary for Linux on this architecture. The file is not run."""
    with path.open("rb") as file:
        header = file.read(64)
        if len(header) < 64 or not header.startswith(b"\x7fELF"):
            known = (what for magic, what in _OTHER_FORMATS.items() if header.startswith(magic))
            return next(known, "not a Nomad binary")
        if header[7] not in _ELF_LINUX_ABIS:
            return "a program for another operating system, and the hosts run Linux"
        machine = _ELF_MACHINES.get(int.from_bytes(header[18:20], "big" if header[5] == 2 else "little"))
        if machine != architecture:
            return f"a program for {machine or 'another architecture'}, and the hosts are {architecture}"
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if _is_cut_short(content):
                return "an incomplete program (is it still being built or copied?)"
            if content.find(_AGENT_FUNCTION) < 0:
                return "not a Nomad binary"
    return None


def reported_version(path: Path, name: str, architecture: str) -> str:
    """Return the version that `nomad version` prints. `name` is the path as the user wrote it."""
    advice = f"Give its version, as in {name}@1.9.7"
    if sys.platform != "linux" or architecture != this_architecture():
        raise BadInput(f"{name} is for Linux on {architecture}, so it can't be run here to ask its version. {advice}")
    try:
        result = subprocess.run(
            [path, "version"], env={}, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, timeout=_VERSION_DEADLINE
        )
    except OSError as error:
        raise BadInput(f"{name} can't be run here to ask its version ({error.strerror}). {advice}") from error
    except subprocess.TimeoutExpired as error:
        raise BadInput(f"`{name} version` did not end in {_VERSION_DEADLINE} s. {advice}") from error
    found = re.search(r"^Nomad v(\S+)", result.stdout.decode(errors="replace"), re.MULTILINE)
    if result.returncode == 0 and found and is_release(found[1]):
        return found[1]
    said = (result.stdout + result.stderr).decode(errors="replace").strip()[:200]
    raise BadInput(f"`{name} version` gave no version: it exited {result.returncode} and said {said!r}. {advice}")


def _is_cut_short(content: mmap.mmap) -> bool:
    """Tell whether a 64-bit ELF file ends before its section table or one of its segments does."""
    segments_at, sections_at, segment_size, segments, section_size, sections = struct.unpack_from(
        "<32xQQ6xHHHH", content
    )
    try:
        extents = [struct.unpack_from("<8xQ16xQ", content, segments_at + n * segment_size) for n in range(segments)]
    except (struct.error, OverflowError):
        return True
    return any(start + size > len(content) for start, size in [*extents, (sections_at, sections * section_size)])
