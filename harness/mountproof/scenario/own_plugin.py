"""Finds the files of the user's own driver."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import TypeVar

from mountproof.scenario.document import Keys
from mountproof.scenario.model import OwnPlugin, SitePlugin

P = TypeVar("P", bound=SitePlugin)

STRICT_IS_FOR_THE_FAKE = "`strict` is a setting of the fake plugin, and can't go with a driver's `command`"

_SYSTEM = ("usr", "etc", "bin", "sbin", "lib", "lib32", "lib64")
"""Every host has these top folders already, so files in them need not be shared."""
_HOSTS_OWN = ("/proc", "/sys", "/dev", "/run", "/var/run")
_PATH_IN_WORD = re.compile(r"(-[\w-]+=)?(\.{0,2}/.*)")


def located(plugin: P, folder: Path) -> tuple[P, list[tuple[Keys, str]]]:
    """Returns the plugin with absolute paths and with its command's files added to `files`, and each problem."""
    if not plugin.command:
        keys = [key for key in OwnPlugin.model_fields if getattr(plugin, key)]
        return plugin, [(("plugin", key), f"`{key}` is for a driver of your own, and needs `command`") for key in keys]
    problems: list[tuple[Keys, str]] = []
    if plugin.strict:
        problems.append((("plugin", "strict"), STRICT_IS_FOR_THE_FAKE))
    files, command = [], []
    for index, text in enumerate(plugin.files):
        path = _absolute(folder, text)
        if problem := _why_not_shareable(path):
            problems.append((("plugin", "files", index), f"files: {problem}"))
        files.append(path)
    for index, word in enumerate(plugin.command):
        match = _PATH_IN_WORD.fullmatch(f"./{word}" if index == 0 and re.match(r"[^/$]+/", word) else word)
        if match and match[2].startswith("."):
            word = (match[1] or "") + _absolute(folder, match[2])
        if match and os.path.isfile(path := _absolute(folder, match[2])) and not _why_not_shareable(path):  # noqa: PTH113
            files.append(path)
        command.append(word)
    texts = [*command, *(f"{name}={each.get_secret_value()}" for name, each in plugin.env.items())]
    if any("\0" in text for text in texts) or any(not name or "=" in name for name in plugin.env):
        problems.append((("plugin",), "a command and its `env` can't hold a NUL, nor a variable's name a `=`"))
    shared = {path for path in files if path.split("/")[1] not in _SYSTEM}
    outermost = tuple(sorted(path for path in shared if not any(path.startswith(f"{other}/") for other in shared)))
    return plugin.model_copy(update={"command": tuple(command), "files": outermost}), problems


def _absolute(folder: Path, text: str) -> str:
    # Links are left as they are, since a program may find its other files by the path that it was started from.
    return "/" + os.path.normpath(folder.absolute() / text).lstrip("/")


def _why_not_shareable(path: str) -> str | None:
    for own in map(PurePosixPath, _HOSTS_OWN):
        if own.is_relative_to(path) or PurePosixPath(path).is_relative_to(own):
            return f"{path} can't be shared with the hosts, since each host has a {own} of its own"
    # Unlike pathlib, os.path takes a name that is too long or unreadable for one that isn't there.
    return None if os.path.exists(path) else f"there is no such file or folder: {path}"  # noqa: PTH110
