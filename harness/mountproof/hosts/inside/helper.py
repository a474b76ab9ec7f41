"""Serves one host over stdin and stdout, and ends when they close."""

import marshal
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing
from glob import glob
from queue import SimpleQueue
from typing import Any

from mountproof.hosts.inside import files, volume_reads, wire
from mountproof.hosts.inside.channels import Channels
from mountproof.hosts.inside.mount_watch import WatchedTable
from mountproof.hosts.inside.processes import (
    executable_id,
    hash_executable,
    last_pid,
    mount_table,
    processes,
    send_signal,
    skip_pids,
)
from mountproof.hosts.inside.programs import Programs, Terminal, run


class Helper:
    def __init__(self, sender: wire.Sender) -> None:
        self._sender = sender
        self._channels = Channels(sender.send)
        self._calls: SimpleQueue[wire.Frame] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        programs = Programs()
        self._operations: dict[str, Callable[..., Any]] = {
            "run": run,
            "spawn": programs.spawn,
            "wait": programs.wait,
            "signal": send_signal,
            "processes": processes,
            "executable_id": executable_id,
            "hash_executable": hash_executable,
            "last_pid": last_pid,
            "skip_pids": skip_pids,
            "write": files.write,
            "read": files.read,
            "await_write": files.await_write,
            "read_folder": files.read_folder,
            "folders": files.folders,
            "free_disk_bytes": files.free_disk_bytes,
            "snapshot": _snapshot,
            "exchange": _exchange,
            "clock": time.time,
        }

    def receive(self, frame: wire.Frame) -> None:
        if frame.kind == wire.CALL:
            # No call waits for another: even a read can block, on a mount whose server is gone.
            if not self._idle.acquire(blocking=False):
                wire.in_background(self._work)
            self._calls.put(frame)
        else:
            self._channels.deliver(frame)

    def _work(self) -> None:
        while True:
            answer = self._answer(self._calls.get())
            self._idle.release()
            self._sender.send(answer)

    def _answer(self, call: wire.Frame) -> wire.Frame:
        def perform(operation: str, arguments: dict[str, Any]) -> Any:
            if operation not in ("dial", "terminal"):
                return self._operations[operation](**arguments)
            try:
                endpoint = _dial(**arguments) if operation == "dial" else Terminal(**arguments)
            except ConnectionRefusedError:
                return False
            self._channels.add(call.host_id, call.number, endpoint).start()
            return True

        return wire.answer(call, perform)


def _snapshot(
    reads: list[str],
    variable: str,
    folders: str,
    tasks: list[int],
    places: list[str],
    patterns: list[str],
    known: int | None,
) -> list[Any] | None:
    """Return a digest followed by the parts of a `HostSnapshot`, or None if the digest is the `known` one."""
    with closing(WatchedTable()) as table:
        snapshot = [
            table.read().decode(errors="replace"),
            volume_reads.read_all(reads, table.read()),
            {str(pid): text for pid in tasks if (text := mount_table(pid))},
            {path: files.locate(path) for path in places},
            sorted(path.rstrip("/") for pattern in patterns for path in glob(f"{pattern}/")),  # noqa: PTH207
            processes(variable),
            files.folders_by(table, folders),
        ]
    digest = hash(marshal.dumps(snapshot, 2))  # Later versions write equal values in more than one way.
    return None if digest == known else [digest, *snapshot]


def _exchange(port: int, timeout: float, data: bytes = b"") -> bytes | str:
    """Send data to a local port. Returns the answer as bytes, or the reason for a failure as text."""
    try:
        with _dial(port) as connection:
            connection.settimeout(timeout)
            connection.sendall(data)
            return b"".join(iter(lambda: connection.recv(65536), b""))
    except OSError as error:
        return str(error) or "connection refused"


def _dial(port: int) -> socket.socket:
    connection = socket.socket()
    try:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.connect((b"127.0.0.1", port))
        # With nothing listening, TCP joins a socket to itself if it happens to be given that very port.
        if connection.getsockname()[1] == port:
            raise ConnectionRefusedError
    except BaseException:
        connection.close()
        raise
    return connection


def main() -> None:
    os.umask(0o022)
    frames, sender = wire.standard_stream()
    helper = Helper(sender)
    for frame in frames:
        helper.receive(frame)
    os._exit(0)
