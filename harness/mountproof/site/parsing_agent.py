"""A Nomad server that only parses jobs, since starting the command line for each of many files takes far longer.

It listens on the loopback, waits for peers that never come, and so has no leader and can store nothing.
"""

import json
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from mountproof.site.found import Json

Parse = Callable[[str], Json | None]
"""Returns the job, or None if the command line must be asked. Only that reads other files, and explains errors."""

_HOST = "127.0.0.1"
_ANSWER = 60
_UNTIL_STDIN_ENDS = 'GOGC=400 "$@" & exec >&-; read -r _; kill -9 $!; wait'
"""The agent ends with us, even if we are killed."""


@contextmanager
def parsing_agent(binary: Path) -> Iterator[Parse]:
    with tempfile.TemporaryDirectory(prefix="mountproof-") as folder:
        ports = _free_ports()
        config = Path(folder, "agent.json")
        config.write_text(json.dumps(_config(folder, ports)), encoding="utf-8")
        argv = ["/bin/sh", "-c", _UNTIL_STDIN_ENDS, "sh", str(binary.absolute()), "agent", "-config", str(config)]
        pipe, silent = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=silent, env={}, start_new_session=True) as agent:
            is_up = _has_started(agent)
            yield lambda text: _parse(ports["http"], text) if is_up else None


def _free_ports() -> dict[str, int]:
    with ExitStack() as stack:
        taken = {name: stack.enter_context(socket.create_server((_HOST, 0))) for name in ("http", "rpc", "serf")}
        return {name: each.getsockname()[1] for name, each in taken.items()}


def _config(folder: str, ports: dict[str, int]) -> Json:
    return {
        "data_dir": folder,
        "log_level": "off",
        "bind_addr": _HOST,
        "ports": ports,
        "advertise": dict.fromkeys(ports, _HOST),
        "disable_update_check": True,
        "consul": {"address": f"unix://{folder}/none", "auto_advertise": False, "server_auto_join": False},
        "server": {"enabled": True, "bootstrap_expect": 3, "num_schedulers": 0},
    }


def _has_started(agent: "subprocess.Popen[bytes]") -> bool:
    """The agent's own word, since another program may have taken the port. One that needs a licence does not start."""
    return any(b"Nomad agent started!" in line for line in agent.stdout or ())


def _parse(port: int, text: str) -> Json | None:
    with closing(HTTPConnection(_HOST, port, timeout=_ANSWER)) as connection, suppress(OSError, HTTPException):
        connection.request("POST", "/v1/jobs/parse", json.dumps({"JobHCL": text}))
        if (answer := connection.getresponse()).status == 200:
            return dict(json.load(answer))
    return None
