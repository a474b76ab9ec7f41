"""How a Nomad client lays out its CSI folders. No other module knows these names.

Below a plugin's folder, a volume is staged at `staging/[NAMESPACE/]VOLUME/USAGE`, with the namespace from Nomad 1.8.
It is published at `per-alloc/ALLOC/VOLUME/USAGE`. An audit meets several plugins, so its paths have the plugin's
folder, `csi/TYPE/ID`, in front.
"""

import re

from mountproof.scenario import alloc_layout
from mountproof.scenario.fields import split_name
from mountproof.scenario.vocabulary import PLUGIN_ID

STAGING = "staging"
PER_ALLOC = "per-alloc"
TOP_FOLDERS = frozenset({STAGING, PER_ALLOC})
USAGE = r"r[ow]-(?:file-system|block-device)-[a-z-]+"
_PLUGIN_FOLDER = re.compile(r"(?:csi/[^/]+/[^/]+/)?")


def plugin_folder(plugin_type: str) -> str:
    """The plugin's folder, relative to the client's own folder in the agent's `data_dir`."""
    return f"csi/{plugin_type}/{PLUGIN_ID}"


def plugin_socket(alloc: str) -> str:
    """Where Nomad expects the socket of the plugin in this allocation, relative to the same folder."""
    return f"csi/plugins/{alloc}/csi.sock"


def split_folder(path: str) -> tuple[str, str]:
    """The plugin's folder with its final slash, if the path has it, and the rest."""
    end = match.end() if (match := _PLUGIN_FOLDER.match(path)) else 0
    return path[:end], path[end:]


def is_staging(path: str) -> bool:
    return split_folder(path)[1].startswith(STAGING)


def alloc_of(path: str) -> str | None:
    """The allocation that a path below the plugin's folder is published for."""
    parts = split_folder(path)[1].split("/")
    return parts[1] if parts[0] == PER_ALLOC and len(parts) > 2 else None


def volume_id_of(path: str) -> str:
    """Nomad ends every staging and publish path with the volume's ID and its usage."""
    parts = split_folder(path)[1].split("/")[:-1]
    return "/".join(parts[2:] if parts[:1] == [PER_ALLOC] and parts[2:] else parts[-1:])


def with_short_alloc(path: str) -> str:
    """A path of the mount tree, with its allocation's ID cut to the length that Nomad's CLI shows."""
    folder, rest = split_folder(path)
    parts = rest.split("/")
    if parts[0] in (PER_ALLOC, alloc_layout.TOP) and len(parts) > 1:
        parts[1] = parts[1][:8]
    return folder + "/".join(parts)


def relative_staging_path(path: str) -> str:
    """A staging path from a call to the plugin, without the plugin's folder in front."""
    _, found, rest = path.partition(f"/{STAGING}/")
    return f"{STAGING}/{rest}" if found else path


def below_plugin_folder(path: str) -> str:
    """A staging or target path from a call, without the plugin's folder in front."""
    match = re.search(f"/((?:{STAGING}|{PER_ALLOC})/.*)", path)
    return match[1] if match else path


def pattern_of(path: str, volume: str) -> str:
    """A path below the plugin's folder, with placeholders for the parts that come from the volume `NAMESPACE/ID`."""
    namespace, identifier = split_name(volume)
    top, *parts = path.split("/")
    if len(parts) > 1 and parts[-2] == identifier:
        parts[-2:] = ["<volume>", "<usage>" if re.fullmatch(r"r[ow]-[a-z-]+", parts[-1]) else parts[-1]]
    return "/".join([top, *("<namespace>" if part == namespace else part for part in parts)])


def without_namespace(path: str) -> str:
    """A staging path below the plugin's folder, as a client before Nomad 1.8 would have it."""
    top, *parts = path.split("/")
    return "/".join([top, *parts[-2:]])
