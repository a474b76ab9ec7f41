"""One cluster on Docker: an internal network, a volume for the store, and a container and a volume for each host."""

import random
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from docker.errors import APIError
from docker.types import IPAMConfig, IPAMPool, Mount

from mountproof.errors import HarnessError, Unsupported
from mountproof.hosts import paths
from mountproof.hosts.docker.container import Container, volume
from mountproof.hosts.docker.engine import Engine
from mountproof.hosts.docker.leftovers import CLUSTER, remove_labelled
from mountproof.hosts.inside import command
from mountproof.hosts.interface import Host, HostLost, HostSpec, Network
from mountproof.hosts.link import Link
from mountproof.hosts.linked_host import LinkedHost

INTERFACE = "eth0"
_FIRST_HOST = 10
_AT_ONCE = 8

_PRIVILEGES: Mapping[str, Mapping[str, Any]] = {
    # A server needs this capability to drop its default route and to cut its link.
    "server": {"cap_add": ["NET_ADMIN"]},
    # A client mounts, makes namespaces and cgroups, and has its tasks looked into. Docker's seccomp profile denies
    # pivot_root, and its AppArmor and SELinux profiles deny mount.
    "client": {
        "cap_add": ["NET_ADMIN", "SYS_ADMIN", "SYS_PTRACE"],
        "security_opt": ["seccomp=unconfined", "apparmor=unconfined", "label=disable"],
    },
}


@dataclass(frozen=True)
class RunResources:
    """What all the clusters of a run share."""

    image: str
    mounts: Sequence[Mount]
    labels: Mapping[str, str]


class ContainerNetwork:
    def __init__(self, engine: Engine, name: str, shared: RunResources, closed: Callable[[Network], None]) -> None:
        self.machine = f"Docker at {engine.address}"
        self.hosts: dict[str, Host] = {}
        self._engine = engine
        self._name = name
        self._shared = shared
        self._labels = {**shared.labels, CLUSTER: name}
        self._on_closed = closed
        self._addresses: dict[str, str] = {}
        self._links: dict[str, Link] = {}
        self._changing = threading.Lock()
        self._closed = False
        self._removed = False
        self._before_close = ExitStack()

    def start(self, hosts: Sequence[HostSpec]) -> None:
        """Start the hosts, and return once every one answers. If one does not, the network is closed."""
        try:
            with self._changing:
                self._refuse_if_closed()
                subnet = self._make_network()
                self._addresses = {host.name: f"{subnet}.{at}" for at, host in enumerate(hosts, start=_FIRST_HOST)}
                with ThreadPoolExecutor(_AT_ONCE) as pool:
                    links = list(pool.map(lambda host: self._boot(host, up=True), hosts))
            for host, link in zip(hosts, links, strict=True):
                address, controls = self._addresses[host.name], _HostControls(self, host)
                self.hosts[host.name] = LinkedHost(host.name, address, INTERFACE, link, controls)
                self.hosts[host.name].clock()
        except BaseException:
            with suppress(HarnessError):  # The first failure is the one to report.
                self.close()
            raise

    def reboot(self, host: HostSpec, *, up: bool) -> Link:
        """Replace a host's container with a new one on the same disk, so that only the disk outlasts the reboot."""
        with self._changing:
            self._refuse_if_closed()
            self._links.pop(host.name).close()
            return self._boot(host, up=up)

    def before_close(self, action: Callable[[], None]) -> None:
        self._before_close.callback(action)

    def close(self) -> None:
        self._closed = True
        with self._changing:
            if self._removed:
                return
            self._removed = True
            try:
                self._before_close.close()
                with ThreadPoolExecutor(_AT_ONCE) as pool:
                    list(pool.map(Link.close, self._links.values()))
                with suppress(HostLost):  # If the engine is gone, the next sweep removes the rest.
                    remove_labelled(self._engine, CLUSTER, self._name)
            finally:
                self._on_closed(self)

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise HostLost("the cluster was closed")

    def _make_network(self) -> str:
        """Make the network, and return the first three numbers of its addresses.

        Docker lets a container keep its address through a reboot only in a subnet that was chosen explicitly.
        10.77.0 is left to the `namespaces` backend. An engine inside one of its hosts would answer ARP for that host.
        """
        with self._engine.errors_while_asked_to("make a network"):
            for subnet in (f"10.77.{third}" for third in random.SystemRandom().sample(range(1, 256), 255)):
                try:
                    self._engine.testcontainers.client_networks_create(
                        self._name,
                        {
                            "driver": "bridge",
                            "internal": True,
                            "enable_ipv6": False,
                            # With no address on the bridge, the engine's machine gains no route and can't be reached.
                            "options": {"com.docker.network.bridge.inhibit_ipv4": "true"},
                            "ipam": IPAMConfig(pool_configs=[IPAMPool(f"{subnet}.0/24")]),
                            "labels": self._labels,
                        },
                    )
                except APIError as error:
                    if "overlap" not in str(error.explanation):
                        raise
                else:
                    return subnet
        raise HarnessError("the Docker engine's networks take up all of 10.77.0.0/16. Remove one, or lower --jobs")

    def _boot(self, host: HostSpec, *, up: bool) -> Link:
        self._refuse_if_closed()
        if host.loop_devices or host.fuse:
            raise Unsupported(
                "the docker backend gives its hosts no loop devices and no FUSE; use --backend namespaces or ssh"
            )
        api, address, name = self._engine.api, self._addresses[host.name], f"{self._name}-{host.name}"
        # A host has the same MAC address at each boot, because the other hosts remember it.
        mac = (b"\x02\x42" + socket.inet_aton(address)).hex(":")
        container = Container(
            self._engine,
            name,
            self._shared.image,
            [*command("container_init"), "boot", host.role, INTERFACE, _state(up)],
            self._labels,
            hostname=host.name,
            cgroupns="private",
            network=self._name,
            networking_config={self._name: api.create_endpoint_config(ipv4_address=address, mac_address=mac)},
            dns=["127.0.0.1"],  # Otherwise the engine would pass names on to its machine's own resolver.
            extra_hosts=self._addresses,
            mounts=[
                *self._shared.mounts,
                volume(f"{self._name}-store", paths.STORE, self._labels),
                volume(f"{name}-disk", paths.DISK, self._labels),
            ],
            **_PRIVILEGES[host.role],
        )
        link = self._links[host.name] = Link(container)
        return link


class _HostControls:
    def __init__(self, network: ContainerNetwork, host: HostSpec) -> None:
        self._network = network
        self._host = host
        self._up = True

    def set_link(self, *, up: bool) -> None:
        """Switch the link from inside, because a container that the engine disconnects loses its address too."""
        name = self._host.name
        result = self._network.hosts[name].run([*command("container_init"), "link", INTERFACE, _state(up)])
        if result.status != 0:
            raise HarnessError(f"{name}: {result.stderr.strip()}")
        self._up = up

    def reboot(self) -> Link:
        return self._network.reboot(self._host, up=self._up)


def _state(up: bool) -> str:
    return "up" if up else "down"
