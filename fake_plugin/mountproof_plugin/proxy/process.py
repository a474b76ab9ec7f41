"""Starts and stops the CSI driver's process, as STORE/driver.json describes it."""

import ctypes
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from mountproof_plugin.endpoint import prepare_socket_path
from mountproof_plugin.errors import CannotStart
from mountproof_plugin.wait import wait_for_socket

_SET_PARENT_DEATH_SIGNAL = 1
_GRACE = 2.0


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)
    """The text of each file to write before the CSI driver starts."""
    socket: str | None = None
    """Where a CSI driver in a container listens. Any other is given a socket in a folder of its own."""


@dataclass(frozen=True)
class CsiDriverSettings:
    launches: dict[str, Launch]
    """How to start the CSI driver, for each type of plugin."""
    prefix: str
    """This goes before the name of every volume and snapshot."""
    start_timeout: float
    """How many seconds the CSI driver may take to open its socket."""


def read_csi_driver_settings(store: Path) -> CsiDriverSettings:
    document = json.loads((store / "driver.json").read_bytes())
    launches = {kind: Launch(**each) for kind, each in document.pop("launches").items()}
    return CsiDriverSettings(launches, **document)


@contextmanager
def running_csi_driver(store: Path, node: str, plugin_type: str) -> Iterator[tuple["subprocess.Popen[bytes]", Path]]:
    """Start the CSI driver, and yield its process and its socket once the socket accepts connections.

    Call this before any thread starts.
    """
    settings = read_csi_driver_settings(store)
    for folder in ("shared", "driver-logs"):
        (store / folder).mkdir(exist_ok=True)
    launch = settings.launches[plugin_type]
    Path("/tmp").mkdir(exist_ok=True)  # An image may have none.
    with tempfile.TemporaryDirectory(prefix="csi-", dir="/tmp", ignore_cleanup_errors=True) as private:
        path = Path(private, launch.socket or "csi.sock")
        prepare_socket_path(path)
        ours = {
            "CSI_ENDPOINT": f"unix://{path}",
            "MOUNTPROOF_SOCKET": str(path),
            "MOUNTPROOF_NODE": node,
            "MOUNTPROOF_TYPE": plugin_type,
            "MOUNTPROOF_SHARED": str(store / "shared"),
        }
        process = _start(launch, ours, store / "driver-logs" / f"{node}.log")
        try:
            _await_socket(process, path, settings.start_timeout)
            yield process, path
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGTERM)
                process.wait(_GRACE)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def describe_exit(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"


def _start(launch: Launch, ours: dict[str, str], log: Path) -> "subprocess.Popen[bytes]":
    def filled(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda match: ours.get(match[1], match[0]), text)

    env = {**os.environ, **ours}
    if launch.socket is None:
        # A host's PATH starts with the harness's own Python and shell, and a CSI driver expects the machine's.
        bundle, _, system = os.environ.get("PATH", os.defpath).partition(":")
        env["PATH"] = f"{system}:{bundle}"
    env |= {key: filled(each) for key, each in launch.env.items()}
    argv = list(map(filled, launch.command))
    for name, text in launch.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(filled(text), encoding="utf-8")
    with log.open("ab") as output:
        try:
            return subprocess.Popen(
                argv,
                env=env,
                cwd=None if launch.socket else "/",
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
                preexec_fn=_die_with_parent,
            )
        except FileNotFoundError:
            raise CannotStart(
                f"the plugin's command could not be started: {argv[0]!r}, or its interpreter, does not exist there "
                + ("(in its image)" if launch.socket else "(a host has /usr, /etc and the plugin's `files`)")
            ) from None
        except OSError as error:
            raise CannotStart(f"the plugin's command could not be started: {argv[0]!r}: {error.strerror}") from None


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL), 0, 0, 0)


def _await_socket(process: "subprocess.Popen[bytes]", path: Path, start_timeout: float) -> None:
    deadline = time.monotonic() + start_timeout
    while (status := process.poll()) is None:
        if not wait_for_socket(bytes(path), 0.05):
            return
        if time.monotonic() > deadline:
            raise CannotStart(
                f"the plugin never opened its socket: nothing listened on CSI_ENDPOINT in {start_timeout:g} s"
            )
    raise CannotStart(f"the plugin {describe_exit(status)} before it opened its socket")
