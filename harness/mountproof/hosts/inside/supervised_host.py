"""The supervisor's handle on one host, which lasts through any number of reboots."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, cast

from mountproof.hosts.inside import boot, cgroups, kernel, loop_devices, wire
from mountproof.hosts.inside.netlink import LOOPBACK, Netlink

INTERFACE = "eth0"
BRIDGE = 1000
"""The link index of the bridge. Its ports take the following indexes, clear of those that the kernel assigns."""

TIMEOUT = 30


def address(host_id: int) -> str:
    return f"10.77.{host_id // 200}.{host_id % 200 + 10}"


class SupervisedHost:
    def __init__(
        self, number: int, settings: dict[str, Any], netlink: Netlink, send: Callable[[wire.Frame], None]
    ) -> None:
        """`settings` holds the arguments for `boot.start`."""
        self._number = number
        self._settings = settings
        self._cgroups: list[cgroups.Hierarchy] = settings["host_cgroups"]
        self._netlink = netlink
        self._send = send
        self._port = BRIDGE + number
        self._up = True
        self._running: tuple[subprocess.Popen[bytes], threading.Thread] | None = None
        self._delivery = threading.Lock()
        self._to_helper: wire.Sender | None = None
        self._exit_reason = b"it is not running"

    def start(self) -> None:
        for cgroup in self._cgroups:
            cgroups.create(cgroup)
        started: SimpleQueue[subprocess.Popen[bytes] | Exception] = SimpleQueue()
        ours, theirs = socket.socketpair()
        self._to_helper = wire.socket_sender(ours)
        thread = wire.in_background(self._run_one_boot, ours, theirs, started)
        if isinstance(init := started.get(), Exception):
            raise init
        self._running = init, thread

    def deliver(self, frame: wire.Frame) -> None:
        with self._delivery:
            if self._to_helper:
                self._to_helper.send(frame)
            elif frame.kind == wire.CALL:
                self._send(wire.Frame(wire.GONE, self._number, frame.number, self._exit_reason))

    def set_link(self, *, up: bool) -> None:
        self._netlink.set_link(self._port, up=up)
        self._up = up

    def kill(self) -> None:
        """Kill the host's init.

        The kernel then ends every process in the pid namespace, and the mounts go with them.
        """
        if self._running:
            self._running[0].kill()

    def wait(self) -> None:
        deadline = time.monotonic() + TIMEOUT
        while self._running and self._running[1].is_alive():
            if time.monotonic() > deadline:
                raise wire.OperationError(f"a host's processes were still there {TIMEOUT} s after SIGKILL")
            for cgroup in self._cgroups:
                if "freezer" in cgroup.controllers:
                    cgroups.thaw(cgroup.folder)
            self._running[1].join(0.1)

    def reboot(self) -> None:
        self.kill()
        self.wait()
        with suppress(OSError):  # The kernel deletes the link with the old namespace, but it may do so late.
            self._netlink.delete_link(self._port)
        for cgroup in self._cgroups:
            cgroups.remove(cgroup.folder, timeout=TIMEOUT)
        for number in self._settings["loops"]:
            loop_devices.detach(number, Path(self._settings["root"]).parent)
        self.start()

    def _run_one_boot(
        self, ours: socket.socket, theirs: socket.socket, started: "SimpleQueue[subprocess.Popen[bytes] | Exception]"
    ) -> None:
        """Run one boot in a thread of its own. Only that thread enters the namespaces, and the init dies if it ends."""
        try:
            with theirs:
                kernel.unshare(kernel.NEWNET | kernel.NEWPID)
                stream = theirs.fileno()
                init = boot.start(stream, self._settings)
            try:
                self._connect(init.pid)
            except OSError as error:  # A boot that failed has taken its network namespace with it, and said why.
                init.kill()
                raise wire.OperationError(
                    init.communicate()[1].decode(errors="replace").strip() or str(error)
                ) from None
        except Exception as error:
            started.put(error)
            return
        started.put(init)
        with ours, init:
            with suppress(wire.OperationError):
                for frame in wire.frames(ours.recv):
                    self._send(frame)
            init.kill()
            init.wait()
            errors = cast(IO[bytes], init.stderr).fileno()
            os.set_blocking(errors, False)
            self._exit_reason = b"its processes were ended"
            with suppress(BlockingIOError):
                self._exit_reason = os.read(errors, 65536).strip() or self._exit_reason
            with self._delivery:
                if self._to_helper:
                    self._to_helper.close(1)
                self._to_helper = None
                self._send(wire.Frame(wire.GONE, self._number, 0, self._exit_reason))

    def _connect(self, pid: int) -> None:
        # A host has the same MAC address at each boot, because the other hosts remember it.
        mac = b"\x02\x00" + socket.inet_aton(address(self._number))
        self._netlink.add_pair(self._port, bridge=BRIDGE, peer_name=INTERFACE, peer_mac=mac, peer_pid=pid)
        with closing(Netlink()) as inside:
            index = socket.if_nametoindex(INTERFACE)
            inside.add_address(index, address(self._number), 16)
            inside.set_link(LOOPBACK, up=True)
            inside.set_link(index, up=True)
        self._netlink.set_link(self._port, up=self._up)
