"""Keeps the paths of the user's machine out of a draft."""

import re

from mountproof.nomad import layout

_OF_NOMAD = "v1|volumes|local|alloc|secrets|bin|csi|dev|proc|srv"
_PATH = re.compile(rf"""(?:(?<![^\s'"`=(\[,])|(?<=file://))(?<!\w")/(?!(?:{_OF_NOMAD})\b)[\w.~][^\s"'`,;:()\]]*""")


def without_paths(text: str) -> str:
    """Only the paths that Nomad itself gives a task, a plugin or its API are kept."""
    return _PATH.sub("<path>", text.replace(layout.DATA, "<data_dir>").replace(layout.PLUGIN_VIEW, "/local/csi"))
