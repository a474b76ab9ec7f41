"""The clusters that this user has up. Each has a folder, which is locked for as long as its owner lives."""

import contextlib
import fcntl
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mountproof.errors import BadInput

_FILES = ("socket", "about")


@dataclass(frozen=True)
class RegisteredCluster:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def socket(self) -> Path:
        return self.folder / "socket"

    @property
    def about(self) -> str:
        with contextlib.suppress(OSError):
            return (self.folder / "about").read_text(encoding="utf-8")
        return ""

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            for name in _FILES:
                (self.folder / name).unlink(missing_ok=True)
            self.folder.rmdir()


def _home() -> Path:
    return Path(tempfile.gettempdir(), f"mountproof-{os.geteuid()}")


@contextlib.contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _live_clusters() -> Iterator[list[RegisteredCluster]]:
    """Lock the registry, remove the entries whose owner has died, and yield the others."""
    home = _home()
    with contextlib.suppress(FileExistsError):
        home.mkdir(0o700)
    status = home.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise BadInput(f"{home} is not a folder that only you can enter; remove it, or set TMPDIR to another place")
    with _locked(home):
        live = []
        for entry in map(RegisteredCluster, sorted(home.iterdir())):
            try:
                with _locked(entry.folder, fcntl.LOCK_NB):
                    entry.remove()
            except BlockingIOError:
                live.append(entry)
            except OSError:  # not one of ours
                continue
        yield live


@contextlib.contextmanager
def registered(scenario: str, about: str) -> Iterator[RegisteredCluster]:
    base = re.sub(r"[^\w.]+", "-", scenario, flags=re.ASCII).strip("-.")[:30] or "cluster"
    with contextlib.ExitStack() as cleanup:
        with _live_clusters():
            entry, number = RegisteredCluster(_home() / base), 1
            while os.path.lexists(entry.folder):
                number += 1
                entry = RegisteredCluster(_home() / f"{base}-{number}")
            entry.folder.mkdir(0o700)
            cleanup.enter_context(_locked(entry.folder))
            cleanup.callback(entry.remove)
            (entry.folder / "about").write_text(about, encoding="utf-8", errors="replace")
        yield entry


def clusters() -> list[RegisteredCluster]:
    if not os.path.lexists(_home()):
        return []
    with _live_clusters() as live:
        return live


def find(name: str | None) -> RegisteredCluster:
    """Return the cluster with this name or, given None, the only cluster that is up."""
    live = clusters()
    chosen = [entry for entry in live if name in (None, entry.name)]
    if len(chosen) == 1:
        return chosen[0]
    if not live:
        hint = "" if os.geteuid() == 0 else " One that was started with sudo needs sudo here too."
        raise BadInput(f"no cluster is up; start one with `mountproof up SCENARIO`.{hint}")
    problem = "several clusters are up" if name is None else f"no cluster is named `{name}`"
    choices = [f"  --cluster {entry.name}    {entry.about}" for entry in live]
    raise BadInput("\n".join([f"{problem}; choose one:", *choices]))
