"""The one implementation of `Host`: each method is a call to the helper, over a link."""

import errno
import socket
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from mountproof.errors import HarnessError
from mountproof.hosts import paths
from mountproof.hosts.interface import Completed, HostSnapshot, Process
from mountproof.hosts.link import Link
from mountproof.mountinfo import OWN_MOUNTINFO

_executable_hashes: dict[str, str] = {}
"""The SHA-256 of each file that has been hashed, by `executable_id`. All hosts share it, as they share the builds."""


class HostControls(Protocol):
    """What a backend does to a host from outside it."""

    def set_link(self, *, up: bool) -> None: ...

    def reboot(self) -> Link:
        """Reboot the host, and return the link to its new helper. That may be the same link as before."""


class LinkedHost:
    def __init__(
        self, name: str, address: str, interface: str, link: Link, controls: HostControls, host_id: int = 1
    ) -> None:
        self.name = name
        self.address = address
        self.interface = interface
        self._link = link
        self._controls = controls
        self._host_id = host_id
        self._rebooting = threading.Lock()
        self._written: list[int] = []
        self._last_snapshot: tuple[int, HostSnapshot] | None = None

    def run(
        self, argv: Sequence[str], *, env: Mapping[str, str] | None = None, stdin: bytes = b"", timeout: float = 30
    ) -> Completed:
        result, _ = self._call("run", {**_program(argv, env), "timeout": timeout}, data=stdin, wait=timeout)
        return Completed(*result)

    def spawn(self, argv: Sequence[str], *, log: str, env: Mapping[str, str] | None = None) -> int:
        return int(self._call("spawn", {**_program(argv, env), "log": log})[0])

    def wait(self, pid: int, timeout: float) -> int | None:
        status: int | None = self._call("wait", {"pid": pid, "timeout": timeout}, wait=max(timeout, 0))[0]
        return status

    def signal(self, pid: int, signal: str) -> None:
        self._call("signal", {"pid": pid, "name": signal})

    def processes(self, variable: str) -> list[Process]:
        return _processes(self._call("processes", {"variable": variable})[0])

    def executable_sha256(self, pid: int) -> str | None:
        file_id: str | None = self._call("executable_id", {"pid": pid})[0]
        if file_id is None:
            return None
        if file_id in _executable_hashes:
            return _executable_hashes[file_id]
        sha256: str | None = self._call("hash_executable", {"pid": pid})[0]
        # If the process has executed another file meanwhile, the hash may be that file's.
        if sha256 and self._call("executable_id", {"pid": pid})[0] == file_id:
            _executable_hashes[file_id] = sha256
        return sha256

    def write(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        self._call("write", {"path": path, "mode": mode}, data=data)

    def read(self, path: str, *, offset: int = 0) -> bytes:
        return self._call("read", {"path": path, "offset": offset})[1]

    def await_write(self, patterns: Sequence[str], timeout: float) -> None:
        arguments = {"patterns": list(patterns), "known": self._written, "timeout": timeout}
        self._written = self._call("await_write", arguments, wait=timeout)[0]

    def read_folder(self, path: str) -> dict[str, str] | None:
        files: dict[str, str] | None = self._call("read_folder", {"path": path})[0]
        return files

    def folders(self, path: str) -> list[str]:
        return list(self._call("folders", {"path": path})[0])

    def mountinfo(self) -> str:
        return self.read(OWN_MOUNTINFO).decode(errors="replace")

    def snapshot(
        self,
        *,
        reads: Sequence[str],
        variable: str,
        folders: str,
        tasks: Sequence[int] = (),
        places: Sequence[str] = (),
        patterns: Sequence[str] = (),
    ) -> HostSnapshot:
        last = self._last_snapshot
        arguments: dict[str, Any] = {
            "reads": list(reads),
            "variable": variable,
            "folders": folders,
            "known": last and last[0],
        }
        arguments |= {"tasks": list(tasks), "places": list(places), "patterns": list(patterns)}
        changed, _ = self._call("snapshot", arguments)
        if last is None or changed is not None:
            digest, mountinfo, files, tables, located, matches, found, below = changed
            snapshot = HostSnapshot(mountinfo, files, _processes(found), below, tables, located, matches)
            last = self._last_snapshot = digest, snapshot
        return last[1]

    def exchange(self, port: int, data: bytes, timeout: float) -> bytes:
        failure, answer = self._call("exchange", {"port": port, "timeout": timeout}, data=data, wait=timeout)
        if failure:
            raise ConnectionError(failure)
        return answer

    def clock(self) -> float:
        return float(self._call("clock", {})[0])

    def free_disk_bytes(self) -> int:
        return int(self._call("free_disk_bytes", {"path": paths.DISK})[0])

    def dial(self, port: int) -> socket.socket:
        connection = self._current_link().connect(self._host_id, self.name, "dial", {"port": port})
        if connection is None:
            raise ConnectionRefusedError(errno.ECONNREFUSED, f"nothing listens on port {port} of {self.name}")
        return connection

    def terminal(self, argv: Sequence[str], *, env: Mapping[str, str], rows: int, columns: int) -> socket.socket:
        arguments = {**_program(argv, env), "rows": rows, "columns": columns}
        connection = self._current_link().connect(self._host_id, self.name, "terminal", arguments)
        if connection is None:
            raise HarnessError(f"{self.name} refused a terminal")
        return connection

    def set_link(self, *, up: bool) -> None:
        self._controls.set_link(up=up)

    def reboot(self) -> None:
        with self._rebooting:
            used, _ = self._link.call(self._host_id, self.name, "last_pid", {})
            self._link = self._controls.reboot()
            # An agent kills the pid of each executor and logmon that it can't reach again. Counted from 1 anew,
            # that pid would often be one of the new agent's own threads.
            self._link.call(self._host_id, self.name, "skip_pids", {"through": used})

    def _current_link(self) -> Link:
        with self._rebooting:  # A call that comes during a reboot waits for the new helper.
            return self._link

    def _call(
        self, operation: str, arguments: Mapping[str, Any], *, data: bytes = b"", wait: float = 0
    ) -> tuple[Any, bytes]:
        return self._current_link().call(self._host_id, self.name, operation, arguments, data=data, wait=wait)


def _processes(found: list[dict[str, Any]]) -> list[Process]:
    return [Process(**{**each, "argv": tuple(each["argv"])}) for each in found]


def _program(argv: Sequence[str], env: Mapping[str, str] | None) -> dict[str, Any]:
    return {"argv": list(argv), "env": dict(env or {})}
