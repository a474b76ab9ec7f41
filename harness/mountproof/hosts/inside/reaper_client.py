"""Gives Ryuk the filter in its argument, prints a line, and then holds the connection open until stdin closes."""

import socket
import sys
import time

_RYUK = ("127.0.0.1", 8080)
_TIMEOUT = 20


def main() -> None:
    try:
        connection = _connect()
        connection.sendall(f"{sys.argv[2]}\n".encode())
        answer = connection.makefile("rb").readline()
    except OSError as error:
        sys.exit(f"the reaper did not answer: {error}")
    if answer != b"ACK\n":
        sys.exit(f"the reaper answered {answer!r}")
    print("registered", flush=True)
    sys.stdin.read()


def _connect() -> socket.socket:
    """Ryuk listens only after it has reached the engine, so the first attempts may be refused."""
    deadline = time.monotonic() + _TIMEOUT
    while True:
        try:
            return socket.create_connection(_RYUK, _TIMEOUT)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
