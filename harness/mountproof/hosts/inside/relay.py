"""Listens inside a host at each HOST:PORT of its arguments, and passes every connection on to the harness."""

import socket
import sys
from contextlib import closing, suppress
from ipaddress import IPv4Address
from pathlib import Path
from queue import SimpleQueue

from mountproof.hosts.inside.netlink import LOOPBACK, Netlink
from mountproof.hosts.inside.wire import in_background

CONTROL_PORT = 4649


def main() -> None:
    callers: SimpleQueue[tuple[int, socket.socket]] = SimpleQueue()
    routes = [route.rpartition(":") for route in sys.argv[2:]]
    try:
        names = dict.fromkeys(name for name, _, _ in routes)
        addresses = {name: _take_address(name, number) for number, name in enumerate(names, start=1)}
        for number, (name, _, port) in enumerate(routes):
            in_background(_accept, socket.create_server((addresses[name], int(port))), number, callers)
        control = socket.create_server(("127.0.0.1", CONTROL_PORT))
    except OSError as error:
        sys.exit(str(error))
    while True:
        spare, _ = control.accept()
        number, caller = callers.get()
        with suppress(OSError):
            spare.sendall(bytes([number]))
        in_background(join, caller, spare)


def join(one: socket.socket, other: socket.socket) -> None:
    """Pass bytes both ways until both ends have finished, and close them."""
    with one, other:
        back = in_background(_pass_on, other, one)
        _pass_on(one, other)
        back.join()


def _pass_on(source: socket.socket, target: socket.socket) -> None:
    how = socket.SHUT_RDWR
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
        how = socket.SHUT_WR
    with suppress(OSError):
        target.shutdown(how)


def _take_address(name: str, number: int) -> str:
    """Make a name or an address lead to this host's own loopback."""
    try:
        address = IPv4Address("127.0.0.1" if name == "localhost" else name)
    except ValueError:
        with Path("/etc/hosts").open("a") as hosts:
            hosts.write(f"127.77.0.{number} {name}\n")
        return f"127.77.0.{number}"
    if not address.is_loopback:
        with closing(Netlink()) as netlink:
            netlink.add_address(LOOPBACK, name, 32)
    return str(address)


def _accept(listener: socket.socket, number: int, callers: "SimpleQueue[tuple[int, socket.socket]]") -> None:
    while True:
        with suppress(ConnectionError):
            callers.put((number, listener.accept()[0]))
