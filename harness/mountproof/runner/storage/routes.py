"""Carries a client's connections to the storage that the user named. The machine's own network is not changed.

The relay in the host listens where the storage would be. We keep a spare connection to it, over which it sends the
number of a route when it has a caller, and then that caller's bytes.
"""

import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

from mountproof.errors import HarnessError
from mountproof.hosts import paths
from mountproof.hosts.inside import command
from mountproof.hosts.inside.relay import CONTROL_PORT, join
from mountproof.hosts.inside.wire import in_background
from mountproof.hosts.interface import Host
from mountproof.runner.recorder import Recorder
from mountproof.runner.waiting import LONGEST_PAUSE, wait_until

_LOG = f"{paths.DISK}/relay.log"
_PATIENCE = 20.0


class Routes:
    def __init__(self, routes: Sequence[str], recorder: Recorder, time_scale: float) -> None:
        self._routes = list(dict.fromkeys(routes))
        self._recorder = recorder
        self._patience = _PATIENCE * time_scale
        self._closed = threading.Event()

    def open(self, host: Host) -> None:
        if self._routes:
            in_background(self._serve, host, self._start_relay(host))

    def close(self) -> None:
        """The connections end with the hosts."""
        self._closed.set()

    def _start_relay(self, host: Host) -> socket.socket:
        pid, spares = host.spawn([*command("relay"), *self._routes], log=_LOG), []

        def answers() -> bool:
            if host.wait(pid, 0) is not None:
                cause = host.read(_LOG).decode(errors="replace").strip().rpartition("\n")[2]
                raise HarnessError(f"the routes could not be opened on {host.name}: {cause}")
            with suppress(ConnectionRefusedError):
                spares.append(host.dial(CONTROL_PORT))
            return bool(spares)

        wait_until(f"the routes of {host.name}", answers, self._patience)
        return spares[0]

    def _serve(self, host: Host, spare: socket.socket | None) -> None:
        while spare:
            number = b""
            with suppress(OSError):
                number = spare.recv(1)
            if number and number[0] < len(self._routes):
                in_background(self._carry, host, spare, self._routes[number[0]])
            else:
                spare.close()
            spare = self._next_spare(host)

    def _next_spare(self, host: Host) -> socket.socket | None:
        while not self._closed.is_set():
            with suppress(HarnessError):
                try:
                    return host.dial(CONTROL_PORT)
                except ConnectionRefusedError:  # The host has rebooted.
                    return self._start_relay(host)
            self._closed.wait(LONGEST_PAUSE)
        return None

    def _carry(self, host: Host, caller: socket.socket, route: str) -> None:
        name, _, port = route.rpartition(":")
        try:
            storage = socket.create_connection((name, int(port)), self._patience)
        except (OSError, UnicodeError) as error:
            with caller, suppress(OSError):
                self._recorder.save("logs/routes.log", f"{host.name} to {route}: {error}\n", append=True)
        else:
            storage.settimeout(None)
            join(caller, storage)
