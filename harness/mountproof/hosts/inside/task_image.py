"""Gives the Docker engine inside a host an image of `paths.TASK_ROOT`. Takes the engine's socket and the name."""

import io
import os
import socket
import sys
import tarfile
from http.client import HTTPConnection
from urllib.parse import urlencode

from mountproof.hosts import paths


def main() -> None:
    path, name = sys.argv[2:]
    connection = HTTPConnection("docker")
    connection.sock = socket.socket(socket.AF_UNIX)
    try:
        connection.sock.connect(path)
    except (FileNotFoundError, ConnectionRefusedError):
        sys.exit(os.EX_TEMPFAIL)
    root = io.BytesIO()
    with tarfile.open(fileobj=root, mode="w") as tar:
        tar.add(paths.TASK_ROOT, ".")
    try:
        connection.request("POST", "/images/create?" + urlencode({"fromSrc": "-", "repo": name}), root.getvalue())
        answer = connection.getresponse()
        text = answer.read().decode(errors="replace")
    except ConnectionError:  # An engine listens before it knows whether it can start.
        sys.exit(os.EX_TEMPFAIL)
    if answer.status != 200 or '"error"' in text:
        sys.exit(text)
