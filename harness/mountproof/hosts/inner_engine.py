"""Asks the Docker engine inside a host, through the program `inside.engine`."""

import json
from collections.abc import Mapping, Sequence

from mountproof.hosts import paths
from mountproof.hosts.inside import command
from mountproof.hosts.interface import Completed, Host


def ask_engine(host: Host, *arguments: str, stdin: bytes = b"", timeout: float) -> Completed:
    return host.run([*command("engine"), paths.ENGINE_SOCKET, *arguments], stdin=stdin, timeout=timeout)


def run_privileged(
    host: Host, image: str, argv: Sequence[str], env: Mapping[str, str], binds: Sequence[str], timeout: float
) -> Completed:
    container = {
        "Image": image,
        "Entrypoint": argv,
        "User": "0:0",
        "Env": [f"{name}={value}" for name, value in env.items()],
        "HostConfig": {"Privileged": True, "NetworkMode": "host", "Binds": binds},
    }
    return ask_engine(host, "run", stdin=json.dumps(container).encode(), timeout=timeout)
