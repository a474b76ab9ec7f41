"""Makes network links by asking the kernel, since a machine need not have `ip`."""

import os
import socket
import struct

_NEW_LINK, _DELETE_LINK, _NEW_ADDRESS = 16, 17, 20
_REQUEST_WITH_ANSWER, _CREATE = 0x5, 0x600
_MAC, _NAME, _MASTER, _LINK_INFO, _NAMESPACE_OF_PID = 1, 3, 10, 18, 19
_KIND, _KIND_DATA, _PEER = 1, 2, 1
_ADDRESS, _LOCAL = 1, 2
_UP = 1

LOOPBACK = 1


class Netlink:
    """Acts on the network namespace of the thread that opened it. Links are known by their index."""

    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)

    def close(self) -> None:
        self._socket.close()

    def add_bridge(self, index: int) -> None:
        kind = _attribute(_LINK_INFO, _attribute(_KIND, b"bridge"))
        self._ask("make a bridge", _NEW_LINK, _link(index, up=True) + kind, _CREATE)

    def add_pair(self, index: int, *, bridge: int, peer_name: str, peer_mac: bytes, peer_pid: int) -> None:
        """Add a veth pair between a bridge in this namespace and the namespace of a process. Both ends start down."""
        peer = (
            _link(0, up=False)
            + _attribute(_NAME, peer_name.encode() + b"\0")
            + _attribute(_MAC, peer_mac)
            + _attribute(_NAMESPACE_OF_PID, struct.pack("I", peer_pid))
        )
        kind = _attribute(_LINK_INFO, _attribute(_KIND, b"veth") + _attribute(_KIND_DATA, _attribute(_PEER, peer)))
        master = _attribute(_MASTER, struct.pack("I", bridge))
        self._ask("make a veth pair", _NEW_LINK, _link(index, up=False) + master + kind, _CREATE)

    def add_address(self, index: int, address: str, prefix: int) -> None:
        packed = socket.inet_aton(address)
        header = struct.pack("BBBBI", socket.AF_INET, prefix, 0, 0, index)
        body = header + _attribute(_LOCAL, packed) + _attribute(_ADDRESS, packed)
        self._ask("give a link its address", _NEW_ADDRESS, body, _CREATE)

    def set_link(self, index: int, *, up: bool) -> None:
        self._ask("switch a link", _NEW_LINK, _link(index, up=up))

    def delete_link(self, index: int) -> None:
        self._ask("delete a link", _DELETE_LINK, _link(index, up=False))

    def _ask(self, action: str, kind: int, body: bytes, flags: int = 0) -> None:
        self._socket.send(struct.pack("IHHII", 16 + len(body), kind, _REQUEST_WITH_ANSWER | flags, 0, 0) + body)
        (result,) = struct.unpack_from("i", self._socket.recv(4096), 16)
        if result:
            raise OSError(-result, f"could not {action}: {os.strerror(-result)}")


def _link(index: int, *, up: bool) -> bytes:
    return struct.pack("BxHiII", socket.AF_UNSPEC, 0, index, _UP if up else 0, _UP)


def _attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
