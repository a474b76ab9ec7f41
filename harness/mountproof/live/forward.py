"""A port on this machine's loopback that leads to the HTTP API of a cluster."""

import contextlib
import os
import select
import socket
import socketserver
import ssl
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from mountproof.errors import HarnessError
from mountproof.live.tap import Tap, Witness

_Watcher = Callable[[bytes], object]


def splice(
    one: socket.socket, other: socket.socket, on_the_way: _Watcher = len, on_the_way_back: _Watcher = len
) -> None:
    """Carry bytes both ways, until `other` closes its side."""

    def carry(source: socket.socket, sink: socket.socket, watch: _Watcher) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                watch(data)
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    inward = threading.Thread(target=carry, args=(one, other, on_the_way), daemon=True)
    inward.start()
    carry(other, one, on_the_way_back)
    for each in (one, other):
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
    inward.join()


def _splice_in_turn(outside: socket.socket, inside: socket.socket, tap: Tap) -> None:
    """Carry bytes both ways in one thread, since a TLS connection can't be read and written at once."""
    ways = {outside: (inside, tap.asked), inside: (outside, tap.answered)}
    while True:
        for source in select.select(list(ways), [], [])[0]:
            source.setblocking(False)  # What is there to read may be only TLS's own.
            try:
                data = source.recv(1 << 16)
            except ssl.SSLWantReadError:
                continue
            finally:
                source.setblocking(True)
            if not data:
                return
            sink, watch = ways[source]
            watch(data)
            sink.sendall(data)


def can_tell_owners() -> bool:
    """Where this is false, only Nomad's own ACLs can keep the machine's other users out."""
    return Path("/proc/net/tcp").exists()


def _owner(peer: tuple[str, int], port: int) -> int | None:
    """Return the ID of the user who owns the other end of a loopback connection, from /proc/net."""

    def hex_address(address: str, number: int) -> str:
        return f"{int.from_bytes(socket.inet_aton(address), sys.byteorder):08X}:{number:04X}"

    for table in ("tcp", "tcp6"):
        with contextlib.suppress(FileNotFoundError):
            for row in map(str.split, Path("/proc/net", table).read_text().splitlines()[1:]):
                # A socket that was closed has no inode, and is listed as root's whoever had it.
                if (
                    row[1].endswith(hex_address(*peer))
                    and row[2].endswith(hex_address("127.0.0.1", port))
                    and row[9] != "0"
                ):
                    return int(row[7])
    return None


class Forward(socketserver.ThreadingTCPServer):
    """Whoever reaches the API can run a task as root, so the machine's other users are turned away."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, dial: Callable[[], socket.socket], witness: Witness, tls: ssl.SSLContext | None = None) -> None:
        """With `tls`, the connection is decrypted here, so that the witness can read it."""
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port: int = self.server_address[1]
        self.users = {0, os.geteuid()}
        self._dial, self._witness, self._tls = dial, witness, tls
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def finish_request(self, request: object, client_address: tuple[str, int]) -> None:
        assert isinstance(request, socket.socket)
        if not can_tell_owners() or _owner(client_address, self.port) in self.users:
            with contextlib.suppress(OSError, HarnessError), self._dial() as inside:
                tap = Tap(self._witness)
                if self._tls is None:
                    splice(request, inside, tap.asked, tap.answered)
                    return
                with self._tls.wrap_socket(request, server_side=True) as outside:
                    _splice_in_turn(outside, inside, tap)

    def close(self) -> None:
        self.shutdown()
        self.server_close()
