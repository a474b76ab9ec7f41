"""Serves a cluster on its control socket, until someone takes it down."""

import contextlib
import socket
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from mountproof.errors import BadInput, HarnessError, MountproofError
from mountproof.live import operations
from mountproof.live.channel import FORMAT, Channel
from mountproof.live.forward import splice
from mountproof.live.operations import Operations
from mountproof.live.registry import RegisteredCluster, registered
from mountproof.runner.paused_case import PausedCase

_POLL_INTERVAL = 0.2
"""Seconds between checks of whether the run was interrupted."""


def serve(paused: PausedCase, announce: Callable[[RegisteredCluster, Operations], None]) -> Channel:
    """Returns the connection that asked for the end, to be answered once the cluster is gone."""
    plan, down_requests = paused.judge.state.plan, SimpleQueue[Channel]()
    with (
        registered(
            plan.scenario.name, f"{plan.describe_versions()}; {paused.cluster.recorder.folder.absolute()}"
        ) as entry,
        socket.socket(socket.AF_UNIX) as listener,
        contextlib.closing(paused),
        contextlib.closing(Operations(paused)) as served,
    ):
        try:
            listener.bind(str(entry.socket))
        except OSError as error:
            raise HarnessError(f"{entry.socket}: {error}; set TMPDIR to a shorter path") from None
        entry.socket.chmod(0o600)
        listener.listen()
        listener.settimeout(_POLL_INTERVAL)
        announce(entry, served)
        while not paused.interrupted():
            with contextlib.suppress(Empty):
                return down_requests.get_nowait()
            with contextlib.suppress(TimeoutError):
                channel = Channel(listener.accept()[0])
                threading.Thread(target=_answer, args=(channel, served, down_requests), daemon=True).start()
    raise HarnessError("interrupted")


def _answer(channel: Channel, served: Operations, down_requests: "SimpleQueue[Channel]") -> None:
    with contextlib.ExitStack() as cleanup, contextlib.suppress(OSError):
        cleanup.callback(channel.close)
        try:
            request = channel.receive() or {}
            if request.get("operation") == "down":  # Any format will do, so a cluster can always be taken down.
                cleanup.pop_all()
                down_requests.put(channel)
                return
            result = _perform(request, served)
        except Exception as error:  # The caller is waiting, and the cluster must outlive a mistake.
            cause = str(error) if isinstance(error, MountproofError | OSError) else f"mountproof crashed: {error!r}"
            channel.send(error=cause, bad_input=isinstance(error, BadInput))
            return
        if isinstance(result, socket.socket):
            with result:
                channel.send(result=None)
                splice(channel.socket, result)
        else:
            channel.send(result=result)


def _perform(request: dict[str, Any], served: Operations) -> Any:
    if request.get("format") != FORMAT or request.get("operation") not in operations.NAMES:
        raise BadInput("another release of mountproof started this cluster; take it `down`, and start it again")
    return getattr(served, request["operation"])(**request["arguments"])
