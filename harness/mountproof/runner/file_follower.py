"""Follows a growing file on a host."""

from mountproof.hosts.interface import Host


class FileFollower:
    def __init__(self, path: str) -> None:
        self._path = path
        self._offset = 0

    def read(self, host: Host) -> str:
        """Return the whole lines that were added since the last call."""
        data = host.read(self._path, offset=self._offset)
        data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        return data.decode(errors="replace")
