"""Reads the kernel's mount table, as proc_pid_mountinfo(5) describes it."""

import re

from mountproof.history.views import MountView


def _unescape(field: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match[1], 8)), field)


def _store_root(entries: list[list[str]], store: str) -> tuple[str, str] | None:
    """The device that holds the store, and the store's path on that device."""
    above = [fields for fields in entries if f"{store}/".startswith(_unescape(fields[4]).rstrip("/") + "/")]
    if not above:
        return None
    fields = max(reversed(above), key=lambda fields: len(fields[4]))
    return fields[2], _unescape(fields[3]).rstrip("/") + store.removeprefix(_unescape(fields[4]).rstrip("/"))


def parse_mounts(table: str, folder: str, volumes: str) -> tuple[MountView, ...]:
    """The mounts below `folder`, lowest first where they are stacked. `volumes` holds the backing folders."""
    # Only a space and a newline separate: other white space is not escaped, and may be part of a path.
    entries = [fields for line in table.split("\n") if len(fields := line.split(" ", 6)) == 7 and fields[0].isdecimal()]
    device, store = _store_root(entries, volumes) or ("", "")
    mounts = []
    for number, _, on, escaped_root, escaped_path, options, _ in entries:
        path, root = _unescape(escaped_path).removesuffix("//deleted"), _unescape(escaped_root)
        if path.startswith(f"{folder}/"):
            behind = root.removesuffix("//deleted")
            inside = on == device and behind.startswith(f"{store}/")
            mounts.append(
                MountView(
                    path=path.removeprefix(f"{folder}/"),
                    id=int(number),
                    backing=behind.removeprefix(f"{store}/") if inside else None,
                    source=f"{on}:{root}",
                    read_only="ro" in options.split(","),
                )
            )
    return tuple(sorted(mounts, key=lambda mount: mount.path))
