"""Asks the Docker engine inside a host. Takes the engine's socket, an action and the action's arguments.

task-image NAME   makes an image of `paths.TASK_ROOT`
load FILE NAME    loads an archive, gives its image this name, and prints what the engine says of the image
run               runs the container that standard input describes, and passes on its output and its status
"""

import io
import json
import os
import re
import socket
import struct
import sys
import tarfile
from http.client import HTTPConnection
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

from mountproof.hosts import paths

_FRAME = struct.Struct("!B3xI")


def _ask(method: str, path: str, body: bytes | IO[bytes] | None = None) -> bytes:
    connection = HTTPConnection("docker")
    connection.sock = socket.socket(socket.AF_UNIX)
    try:
        connection.sock.connect(sys.argv[2])
        connection.request(method, path, body, {"Content-Type": "application/json"} if "/containers" in path else {})
        answer = connection.getresponse()
        data = answer.read()
    except (FileNotFoundError, ConnectionError):  # An engine listens before it knows whether it can start.
        sys.exit(os.EX_TEMPFAIL)
    if answer.status >= 300 or (path.startswith("/images") and b'"error"' in data):
        last = json.loads(data.strip().rpartition(b"\n")[2])
        sys.exit(last.get("message") or last.get("error"))
    return data


def _make_task_image(name: str) -> None:
    root = io.BytesIO()
    with tarfile.open(fileobj=root, mode="w") as tar:
        tar.add(paths.TASK_ROOT, ".")
    _ask("POST", "/images/create?" + urlencode({"fromSrc": "-", "repo": name}), root.getvalue())


def _load(file: str, name: str) -> None:
    with Path(file).open("rb") as archive:
        said = _ask("POST", "/images/load?quiet=1", archive).decode()
    loaded = re.findall(r"Loaded image(?: ID)?: ([^\s\\]+)", said)
    images = {image["Id"]: image for image in (json.loads(_ask("GET", f"/images/{each}/json")) for each in loaded)}
    if len(images) != 1:
        sys.exit(f"it must hold one image, and holds {len(images)}")
    ((identifier, image),) = images.items()
    repository, _, tag = name.partition(":")
    _ask("POST", f"/images/{identifier}/tag?" + urlencode({"repo": repository, "tag": tag}))
    print(json.dumps(image))


def _run() -> None:
    container = "/containers/" + json.loads(_ask("POST", "/containers/create", sys.stdin.buffer.read()))["Id"]
    try:
        _ask("POST", f"{container}/start")
        status = json.loads(_ask("POST", f"{container}/wait"))["StatusCode"]
        output = io.BytesIO(_ask("GET", f"{container}/logs?stdout=1&stderr=1"))
    finally:
        _ask("DELETE", f"{container}?force=1&v=1")
    while header := output.read(_FRAME.size):
        stream, length = _FRAME.unpack(header)
        (sys.stdout if stream == 1 else sys.stderr).buffer.write(output.read(length))
    sys.exit(status)


def main() -> None:
    action, *arguments = sys.argv[3:]
    if action == "task-image":
        _make_task_image(*arguments)
    elif action == "load":
        _load(*arguments)
    else:
        _run()
