"""One cluster, controlled through the stream to its supervisor, which may run on this machine or on another."""

import re
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from mountproof.errors import HarnessError, Unsupported
from mountproof.hosts.inside.wire import LACKS, SUPERVISOR
from mountproof.hosts.interface import Host, HostLost, HostSpec, Network
from mountproof.hosts.link import Link, Stream
from mountproof.hosts.linked_host import LinkedHost

SCRATCH = "/var/tmp"
"""Clusters keep their disks in this folder. Unlike /tmp, it is on a real filesystem nearly everywhere."""


@dataclass(frozen=True)
class ClusterFiles:
    """Absolute paths on the supervisor's machine."""

    bundle: str
    code: str
    builds: Mapping[str, str]
    """The path of each binary, by its SHA-256."""
    scratch: str = SCRATCH


class SupervisedNetwork:
    def __init__(self, stream: Stream, machine: str, closed: Callable[[Network], None]) -> None:
        """Take over the stream of a new supervisor. `closed` is called once that supervisor is gone."""
        self.machine = machine
        self.hosts: dict[str, Host] = {}
        self.link = Link(stream)
        self._closed = closed
        self._closing = threading.Lock()
        self._before_close = ExitStack()

    def start(self, hosts: Sequence[HostSpec], files: ClusterFiles) -> None:
        """Start the hosts, and return once every one answers. If one does not, the network is closed."""
        try:
            names = _checked_names(hosts)
            places = self.ask(
                "start",
                names=names,
                bundle=files.bundle,
                code=files.code,
                builds=dict(files.builds),
                scratch=files.scratch,
                files={host.name: list(host.bind_mounts) for host in hosts},
                devices={host.name: [host.loop_devices, host.fuse] for host in hosts},
            )
            for name, place in zip(names, places, strict=True):
                self.hosts[name] = LinkedHost(
                    name, link=self.link, controls=_HostControls(self, place["host_id"]), **place
                )
                self.hosts[name].clock()
        except BaseException as error:
            with suppress(HarnessError):  # The first failure is the one to report.
                self.close()
            if LACKS in str(error):
                raise Unsupported(str(error)[str(error).index(LACKS) :]) from None
            raise

    def ask(self, operation: str, **arguments: Any) -> Any:
        """Call the supervisor itself. `capacity` and `sweep` need no hosts."""
        return self.link.call(SUPERVISOR, f"the cluster ({self.machine})", operation, arguments)[0]

    def before_close(self, action: Callable[[], None]) -> None:
        self._before_close.callback(action)

    def close(self) -> None:
        with self._closing:
            try:
                self._before_close.close()
                with suppress(HostLost):  # A supervisor that lost its stream cleans up unasked.
                    self.ask("stop")
            finally:
                self.link.close()
                self._closed(self)


@dataclass(frozen=True)
class _HostControls:
    network: SupervisedNetwork
    host_id: int

    def set_link(self, *, up: bool) -> None:
        self.network.ask("set_link", host=self.host_id, up=up)

    def reboot(self) -> Link:
        self.network.ask("reboot", host=self.host_id)
        return self.network.link


def _checked_names(hosts: Sequence[HostSpec]) -> list[str]:
    names = [host.name for host in hosts]
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,62}", name):
            raise HarnessError(f"{name!r} can't be a host's name: it takes up to 63 letters, digits and hyphens")
        if names.count(name) > 1:
            raise HarnessError(f"two hosts are named {name!r}")
    return names
