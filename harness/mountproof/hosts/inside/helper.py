"""Serves one host over stdin and stdout, and ends when they close."""

import os
import socket
import time
from collections.abc import Callable
from typing import Any

from mountproof.hosts.inside import files, wire
from mountproof.hosts.inside.channels import Channels
from mountproof.hosts.inside.processes import last_pid, processes, send_signal, skip_pids
from mountproof.hosts.inside.programs import Programs, Terminal, run


class Helper:
    def __init__(self, sender: wire.Sender) -> None:
        self._sender = sender
        self._channels = Channels(sender.send)
        programs = Programs()
        self._operations: dict[str, Callable[..., Any]] = {
            "run": run,
            "spawn": programs.spawn,
            "wait": programs.wait,
            "signal": send_signal,
            "processes": processes,
            "last_pid": last_pid,
            "skip_pids": skip_pids,
            "write": files.write,
            "read": files.read,
            "read_folder": files.read_folder,
            "folders": files.folders,
            "clock": time.time,
        }

    def receive(self, frame: wire.Frame) -> None:
        if frame.kind == wire.CALL:
            wire.in_background(self._answer, frame)  # Even a read can block, on a mount whose server is gone.
        else:
            self._channels.deliver(frame)

    def _answer(self, call: wire.Frame) -> None:
        def perform(operation: str, arguments: dict[str, Any]) -> Any:
            if operation not in ("dial", "terminal"):
                return self._operations[operation](**arguments)
            try:
                endpoint = _dial(**arguments) if operation == "dial" else Terminal(**arguments)
            except ConnectionRefusedError:
                return False
            self._channels.add(call.seat, call.number, endpoint).start()
            return True

        self._sender.send(wire.answer(call, perform))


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
