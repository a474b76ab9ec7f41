"""Finds the files of the user's own driver."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import TypeVar

from mountproof.errors import BadInput
from mountproof.scenario.document import Keys, read_text
from mountproof.scenario.outline import outline
from mountproof.scenario.setup import OwnFile, OwnPlugin, SitePlugin
from mountproof.scenario.vocabulary import PLUGIN_JOBS

P = TypeVar("P", bound=SitePlugin)

STRICT_IS_FOR_THE_FAKE = "`strict` is a setting of the fake plugin, and can't go with a driver of your own"

_SYSTEM = ("usr", "etc", "bin", "sbin", "lib", "lib32", "lib64")
"""Every host has these top folders already, so files in them need not be shared."""
_HOSTS_OWN = ("/proc", "/sys", "/dev", "/run", "/var/run")
_ARCHIVE = re.compile(r"^\.{0,2}/|\.(tar|tgz|gz|xz|bz2|oci)$")
_PATH_IN_WORD = re.compile(r"(-[\w-]+=)?(\.{0,2}/.*)")


def located(plugin: P, folder: Path) -> tuple[P, list[tuple[Keys, str]]]:
    """Returns the plugin with absolute paths and with its command's files added to `files`, and each problem."""
    if not plugin.is_own:
        keys = [key for key in OwnPlugin.model_fields if getattr(plugin, key)]
        needed = "is for a driver of your own, and needs `command`, `image` or `jobs`"
        return plugin, [(("plugin", key), f"`{key}` {needed}") for key in keys]
    problems: list[tuple[Keys, str]] = []
    if plugin.in_docker and not (plugin.image or plugin.jobs):
        problems.append((("plugin", "runtime"), "to run your own driver in Docker, give its `image`"))
    plugin = _with_jobs(plugin, folder, problems)
    if plugin.image:
        image, problem = located_image(plugin.image, folder)
        plugin = plugin.model_copy(update={"image": image})
        problems += [(("plugin", "image"), problem)] if problem else []
    if plugin.strict:
        problems.append((("plugin", "strict"), STRICT_IS_FOR_THE_FAKE))
    files = []
    for index, text in enumerate(plugin.files):
        path = _absolute(folder, text)
        if problem := _why_not_shareable(path):
            problems.append((("plugin", "files", index), f"files: {problem}"))
        files.append(path)
    # The paths in the command of an image are the image's own.
    command, named = (plugin.command, []) if plugin.in_docker else located_command(plugin.command, folder)
    texts = [
        *command,
        *(plugin.args or ()),
        *(f"{name}={each.get_secret_value()}" for name, each in plugin.env.items()),
    ]
    if any("\0" in text for text in texts) or any(not name or "=" in name for name in plugin.env):
        problems.append((("plugin",), "a command and its `env` can't hold a NUL, nor a variable's name a `=`"))
    shared = outermost([*files, *named], keep_system=plugin.in_docker)
    return plugin.model_copy(update={"command": command, "files": shared}), problems


def outermost(files: Sequence[str], *, keep_system: bool = False) -> tuple[str, ...]:
    shared = {path for path in files if keep_system or not is_on_every_host(path)}
    return tuple(sorted(path for path in shared if not any(path.startswith(f"{other}/") for other in shared)))


def is_on_every_host(path: str) -> bool:
    return path.split("/")[1] in _SYSTEM


def located_command(words: Sequence[str], folder: Path) -> tuple[tuple[str, ...], list[str]]:
    """Return the command with absolute paths, and the files that it names."""
    command, files = [], []
    for index, word in enumerate(words):
        match = _PATH_IN_WORD.fullmatch(f"./{word}" if index == 0 and re.match(r"[^/$]+/", word) else word)
        if match and match[2].startswith("."):
            word = (match[1] or "") + _absolute(folder, match[2])
        if match and os.path.isfile(path := _absolute(folder, match[2])) and not _why_not_shareable(path):  # noqa: PTH113
            files.append(path)
        command.append(word)
    return tuple(command), files


def located_image(image: str, folder: Path) -> tuple[str, str | None]:
    """Return an archive's absolute path, or an image's name as it is, and any problem."""
    if not _ARCHIVE.search(image):
        return image, None
    path = _absolute(folder, image)
    missing = f"image: there is no such file: {path}; write one with `docker save --output FILE IMAGE`"
    return path, None if os.path.isfile(path) else missing  # noqa: PTH113


def _with_jobs(plugin: P, folder: Path, problems: list[tuple[Keys, str]]) -> P:
    """Read the plugin's jobs, and give it the layout that they make."""
    files, types = [], set[str | None]()
    for index, file in enumerate(plugin.jobs):
        try:
            text = read_text(folder / file.path) if file.text is None else file.text
        except BadInput as error:
            problems.append((("plugin", "jobs", index), f"jobs: {error}"))
            continue
        own = {block.get("type") for block in outline(text).walk() if block.name == "csi_plugin"}
        if not own or not own <= PLUGIN_JOBS.keys():
            message = f"jobs: {file.path} needs a `csi_plugin` block whose `type` is monolith, controller or node"
            problems.append((("plugin", "jobs", index), message))
        files.append(OwnFile(path=file.path, text=text))
        types |= own
    if types == {"controller"}:
        problems.append((("plugin", "jobs"), "jobs: the job of the node plugin is missing"))
    layout = "split" if "controller" in types else "node-only" if types == {"node"} else "monolith"
    return plugin.model_copy(update={"jobs": tuple(files), "layout": layout}) if files else plugin


def _absolute(folder: Path, text: str) -> str:
    # Links are left as they are, since a program may find its other files by the path that it was started from.
    return "/" + os.path.normpath(folder.absolute() / text).lstrip("/")


def _why_not_shareable(path: str) -> str | None:
    for own in map(PurePosixPath, _HOSTS_OWN):
        if own.is_relative_to(path) or PurePosixPath(path).is_relative_to(own):
            return f"{path} can't be shared with the hosts, since each host has a {own} of its own"
    # Unlike pathlib, os.path takes a name that is too long or unreadable for one that isn't there.
    return None if os.path.exists(path) else f"there is no such file or folder: {path}"  # noqa: PTH110
