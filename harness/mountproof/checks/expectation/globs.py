"""Matches patterns to paths, one to one. `*` is the only wildcard, and stops at `/`."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def matches(glob: str, path: str) -> bool:
    # Volume IDs such as `vol[0]` have brackets, which must stay literal.
    patterns, parts = glob.replace("[", "[[]").replace("?", "[?]").split("/"), path.split("/")
    return len(patterns) == len(parts) and all(map(fnmatchcase, parts, patterns))


def unmatched(globs: Sequence[str], paths: Sequence[str]) -> tuple[list[str], list[str]]:
    """The globs and the paths that are left over by the best pairing."""
    fits = [[index for index, path in enumerate(paths) if matches(glob, path)] for glob in globs]
    owner: dict[int, int] = {}

    def place(glob: int, tried: set[int]) -> bool:
        for path in sorted(fits[glob], key=owner.__contains__):
            if path not in tried:
                tried.add(path)
                if path not in owner or place(owner[path], tried):
                    owner[path] = glob
                    return True
        return False

    missing = [glob for index, glob in enumerate(globs) if not place(index, set())]
    return missing, [path for index, path in enumerate(paths) if index not in owner]
