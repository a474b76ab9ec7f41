"""The processor architectures that hosts can have, and what each tool calls them.

This module also runs inside hosts, so it imports only the standard library.
"""

import os
from typing import NamedTuple


class Architecture(NamedTuple):
    name: str
    """The name that Go and Docker images use, and so the one that mountproof uses."""
    uname: str
    """The name that `uname -m` prints on Linux."""
    conda_platform: str
    elf_machine: int
    """The value of `e_machine` in the header of a program for this architecture."""
    pivot_root_syscall: int
    """The number of the system call, for which glibc has no function."""
    loader: str
    """The name of glibc's dynamic loader."""


ARCHITECTURES = {
    each.name: each
    for each in (
        Architecture("amd64", "x86_64", "linux-64", 62, 155, "ld-linux-x86-64.so.2"),
        Architecture("arm64", "aarch64", "linux-aarch64", 183, 41, "ld-linux-aarch64.so.1"),
    )
}

UNAME_CHOICES = " or ".join(each.uname for each in ARCHITECTURES.values())


def from_uname(machine: str) -> str:
    """Translate the output of `uname -m` to Go's name. Any other name is returned unchanged."""
    return next((each.name for each in ARCHITECTURES.values() if each.uname == machine), machine)


def this_architecture() -> str:
    """Return Go's name for the architecture of this machine."""
    return from_uname(os.uname().machine)
