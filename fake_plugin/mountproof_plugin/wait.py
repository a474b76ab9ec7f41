"""Exits once the socket in CSI_ENDPOINT accepts a connection: python3 -IS wait.py SECONDS.

It starts once for each instance of the plugin, so it imports only what Python starts with, and `_socket`.
"""

import _socket
import posix
import sys
import time


def wait_for_socket(path: str | bytes, timeout: float) -> OSError | None:
    """Wait until the socket accepts a connection, and return None. After the timeout, return the last error."""
    deadline = time.monotonic() + timeout
    while True:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(1)
            connection.connect(path)
            return None
        except OSError as error:
            if time.monotonic() >= deadline:
                return error
        finally:
            connection.close()
        time.sleep(0.02)


if __name__ == "__main__":
    socket = posix.environ[b"CSI_ENDPOINT"].removeprefix(b"unix://")
    if cause := wait_for_socket(socket, float(sys.argv[1])):
        sys.exit(f"{socket.decode(errors='replace')} accepted no connection in {sys.argv[1]} s: {cause}")
