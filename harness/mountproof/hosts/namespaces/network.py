"""One cluster, as the harness sees it through the stream to its keeper. It does not know where that runs."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from mountproof.errors import HarnessError
from mountproof.hosts.inside.wire import KEEPER
from mountproof.hosts.interface import Host, HostLost, HostSpec, Network
from mountproof.hosts.link import Link, Stream
from mountproof.hosts.linked_host import LinkedHost

SCRATCH = "/var/tmp"
"""Where clusters keep their disks. Unlike /tmp, it is on a real filesystem nearly everywhere."""


@dataclass(frozen=True)
class Supplies:
    """Absolute paths on the keeper's machine."""

    bundle: str
    code: str
    builds: Mapping[str, str]
    """Each binary by its SHA-256."""
    scratch: str = SCRATCH


class KeptNetwork:
    def __init__(self, stream: Stream, machine: str, closed: Callable[[Network], None]) -> None:
        """Takes over the stream of a new keeper, and calls `closed` once that is gone."""
        self.machine = machine
        self.hosts: dict[str, Host] = {}
        self.link = Link(stream)
        self._closed = closed
        self._closing = threading.Lock()
        self._last_actions = ExitStack()

    def start(self, hosts: Sequence[HostSpec], supplies: Supplies) -> None:
        """Returns once every host answers. Closes the network if one does not."""
        try:
            names = _checked_names(hosts)
            places = self.ask(
                "start",
                names=names,
                bundle=supplies.bundle,
                code=supplies.code,
                builds=dict(supplies.builds),
                scratch=supplies.scratch,
                files={host.name: list(host.lent) for host in hosts},
            )
            for name, place in zip(names, places, strict=True):
                self.hosts[name] = LinkedHost(name, link=self.link, switches=_Switches(self, place["seat"]), **place)
                self.hosts[name].clock()
        except BaseException:
            with suppress(HarnessError):  # The first failure is the one to report.
                self.close()
            raise

    def ask(self, operation: str, **arguments: Any) -> Any:
        """Call the keeper itself. `capacity` and `sweep` need no hosts."""
        return self.link.call(KEEPER, f"the cluster ({self.machine})", operation, arguments)[0]

    def before_close(self, action: Callable[[], None]) -> None:
        self._last_actions.callback(action)

    def close(self) -> None:
        with self._closing:
            try:
                self._last_actions.close()
                with suppress(HostLost):  # A keeper that lost its stream cleans up unasked.
                    self.ask("stop")
            finally:
                self.link.close()
                self._closed(self)


@dataclass(frozen=True)
class _Switches:
    network: KeptNetwork
    seat: int

    def set_link(self, *, up: bool) -> None:
        self.network.ask("set_link", host=self.seat, up=up)

    def reboot(self) -> Link:
        self.network.ask("reboot", host=self.seat)
        return self.network.link


def _checked_names(hosts: Sequence[HostSpec]) -> list[str]:
    names = [host.name for host in hosts]
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}", name):
            raise HarnessError(f"{name!r} can't be a host's name: it takes up to 63 letters, digits and hyphens")
        if names.count(name) > 1:
            raise HarnessError(f"two hosts are named {name!r}")
    return names
