"""Carries a client's connections to the storage that the user named. The machine's own network is not changed.

The relay in the host listens where the storage would be. The runner keeps one idle connection to the relay. When the
driver connects, the relay sends the number of the route over that connection, and then the driver's bytes.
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
_TIMEOUT = 20.0


class Routes:
    def __init__(self, routes: Sequence[str], recorder: Recorder, time_scale: float) -> None:
        self._routes = list(dict.fromkeys(routes))
        self._recorder = recorder
        self._timeout = _TIMEOUT * time_scale
        self._closed = threading.Event()

    def open(self, host: Host) -> None:
        if self._routes:
            in_background(self._serve, host, self._start_relay(host))

    def close(self) -> None:
        """Stop taking new connections. Those that are open end with the hosts."""
        self._closed.set()

    def _start_relay(self, host: Host) -> socket.socket:
        pid, connections = host.spawn([*command("relay"), *self._routes], log=_LOG), []
        self._recorder.log.info("started a relay to %s on %s as pid %d", ", ".join(self._routes), host.name, pid)

        def answers() -> bool:
            if host.wait(pid, 0) is not None:
                cause = host.read(_LOG).decode(errors="replace").strip().rpartition("\n")[2]
                raise HarnessError(f"the routes could not be opened on {host.name}: {cause}")
            with suppress(ConnectionRefusedError):
                connections.append(host.dial(CONTROL_PORT))
            return bool(connections)

        wait_until(f"the routes of {host.name}", answers, self._timeout, self._recorder.log)
        return connections[0]

    def _serve(self, host: Host, idle: socket.socket | None) -> None:
        while idle:
            number = b""
            with suppress(OSError):
                number = idle.recv(1)
            if number and number[0] < len(self._routes):
                in_background(self._carry, host, idle, self._routes[number[0]])
            else:
                idle.close()
            idle = self._reconnect(host)

    def _reconnect(self, host: Host) -> socket.socket | None:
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
            storage = socket.create_connection((name, int(port)), self._timeout)
        except (OSError, UnicodeError) as error:
            with caller, suppress(OSError):
                self._recorder.save("logs/routes.log", f"{host.name} to {route}: {error}\n", append=True)
        else:
            storage.settimeout(None)
            join(caller, storage)
