"""The plugin's socket."""

import os
from pathlib import Path

from mountproof_plugin.errors import CannotStart

_LONGEST_PATH = 107


def socket_path() -> Path:
    endpoint = os.environ.get("CSI_ENDPOINT", "")
    if not endpoint.startswith("unix:///"):
        raise CannotStart(f"CSI_ENDPOINT must be unix:// and an absolute path, not {endpoint!r}")
    path = Path(endpoint.removeprefix("unix://"))
    if len(bytes(path)) > _LONGEST_PATH:
        raise CannotStart(f"CSI_ENDPOINT is too long: a socket's path has at most {_LONGEST_PATH} bytes: {path}")
    return path


def prepare_socket_path(path: Path) -> None:
    """Make the socket's folder, and remove the socket of an earlier process."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.is_socket():
        path.unlink()
    elif os.path.lexists(path):
        raise CannotStart(f"{path} exists and is not a socket")
