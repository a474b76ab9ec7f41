"""Where downloads are kept between runs, and who owns them."""

import errno
import os
import pwd
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


def cache_folder() -> Path:
    """Return `MOUNTPROOF_CACHE`, or the user's cache folder.

    It may not exist yet, so write to it inside `writing_to`.
    """
    if chosen := os.environ.get("MOUNTPROOF_CACHE"):
        return Path(chosen).expanduser().absolute()
    usual = platformdirs.user_cache_path("mountproof")
    if _caller_owning(usual) is None:
        return usual
    # This sudo kept the caller's HOME or XDG_CACHE_HOME. Root uses its own cache, as it does when sudo resets them.
    return Path(pwd.getpwuid(0).pw_dir, "Library/Caches" if sys.platform == "darwin" else ".cache", "mountproof")


@contextmanager
def writing_to(folder: Path) -> Iterator[Path]:
    """Make a folder in the cache.

    If it is inside a folder of the user behind sudo, that user gets all that is written.
    """
    caller = _caller_owning(folder)
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir(exist_ok=True)
        if caller:
            os.lchown(missing, *caller)
    try:
        yield folder
    finally:
        if caller:
            _chown_tree(folder, caller)


def _caller_owning(path: Path) -> tuple[int, int] | None:
    """Return the user and group behind sudo, if `path` lies in a folder of theirs."""
    try:
        user, group = int(os.environ["SUDO_UID"]), int(os.environ["SUDO_GID"])
    except (KeyError, ValueError):
        return None
    if os.geteuid() != 0 or user == 0:
        return None
    theirs = any(each.exists() and each.stat().st_uid == user for each in (path, *path.parents))
    return (user, group) if theirs else None


def _chown_tree(folder: Path, owner: tuple[int, int]) -> None:
    for _, folders, files, descriptor in os.fwalk(folder):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):  # Another process may be finishing a download.
                os.chown(name, *owner, dir_fd=descriptor, follow_symlinks=False)
