"""Makes one cluster's hosts, serves them over stdin and stdout, and removes them when those close.

It stays in the machine's mount namespace and mounts nothing. Its own network namespace holds the bridge.
"""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from mountproof.hosts import paths
from mountproof.hosts.inside import capacity, cgroups, kernel, wire
from mountproof.hosts.inside.netlink import Netlink
from mountproof.hosts.inside.scratch import Scratch, sweep
from mountproof.hosts.inside.supervised_host import BRIDGE, INTERFACE, TIMEOUT, SupervisedHost, address


class Supervisor:
    def __init__(self, sender: wire.Sender) -> None:
        self._sender = sender
        self._hosts: dict[int, SupervisedHost] = {}
        self._scratch: Scratch | None = None
        self._stopped = False
        self._changing = threading.RLock()
        self._operations: dict[str, Callable[..., Any]] = {
            "capacity": capacity.local_capacity,
            "sweep": sweep,
            "start": self._start,
            "set_link": lambda host, up: self._hosts[host].set_link(up=up),
            "reboot": lambda host: self._hosts[host].reboot(),
            "stop": self.stop,
        }

    def serve(self, frames: Iterator[wire.Frame]) -> None:
        for frame in frames:
            if frame.host_id == wire.SUPERVISOR:
                wire.in_background(self._answer, frame)
            else:
                self._hosts[frame.host_id].deliver(frame)

    def stop(self) -> None:
        with self._changing:
            if self._stopped:
                return
            self._stopped = True
            for host in self._hosts.values():
                host.kill()
            for host in self._hosts.values():
                host.wait()
            if self._scratch:
                self._scratch.remove(timeout=TIMEOUT)

    def _answer(self, call: wire.Frame) -> None:
        with self._changing:
            if self._stopped:
                self._sender.send(wire.Frame(wire.GONE, call.host_id, call.number, b"its cluster was closed"))
            else:
                self._sender.send(wire.answer(call, lambda name, arguments: self._operations[name](**arguments)))

    def _start(
        self,
        names: list[str],
        bundle: str,
        code: str,
        builds: dict[str, str],
        scratch: str,
        files: dict[str, list[str]],
        devices: dict[str, tuple[int, bool]],
    ) -> list[dict[str, Any]]:
        parents = cgroups.parents()
        netlink = Netlink()
        netlink.add_bridge(BRIDGE)
        self._scratch = Scratch.create(Path(scratch))
        folder = self._scratch.folder
        numbers = {name: number for number, name in enumerate(names, start=1)}
        host_cgroups = {
            name: [each._replace(folder=f"{each.folder}/{folder.name}-{name}") for each in parents] for name in names
        }
        self._scratch.note_cgroups([each.folder for name in names for each in host_cgroups[name]])
        for made in ("root", "store", *(f"disks/{name}" for name in names)):
            (folder / made).mkdir(parents=True)
        bind_mounts = {paths.BUNDLE: bundle, paths.CODE: code}
        for sha256, binary in builds.items():
            seen = Path(paths.nomad(sha256))
            bind_mounts[str(seen.parent)] = str(_folder_with(Path(binary).resolve(), seen.name, spare=folder / sha256))
        for name, number in numbers.items():
            loops, has_fuse = devices[name]
            if has_fuse and "fuse" not in Path("/proc/filesystems").read_text().split():
                raise wire.OperationError(f"{wire.LACKS}FUSE. Run `modprobe fuse`")
            settings = {
                "name": name,
                "root": f"{folder}/root",
                "disk": f"{folder}/disks/{name}",
                "store": f"{folder}/store",
                "bind_mounts": bind_mounts | {path: path for path in files[name]},
                "addresses": {other: address(host_id) for other, host_id in numbers.items()},
                "host_cgroups": host_cgroups[name],
                "loops": [self._scratch.add_loop_device() for _ in range(loops)],
                "has_fuse": has_fuse,
            }
            self._hosts[number] = SupervisedHost(number, settings, netlink, self._sender.send)
            self._hosts[number].start()
        return [{"host_id": number, "address": address(number), "interface": INTERFACE} for number in numbers.values()]


def _folder_with(binary: Path, name: str, *, spare: Path) -> Path:
    """Return a folder that holds the binary under `name`, and copy the binary to `spare` if its own folder won't do.

    A mount of the file alone is not enough, because Nomad 1.11 starts tasks through an overlay of its binary's folder.
    """
    if binary.name == name and binary.is_file():
        return binary.parent
    spare.mkdir()
    shutil.copy(binary, spare / name)
    return spare


def main() -> None:
    os.chdir("/")
    os.umask(0o022)
    try:
        kernel.unshare(kernel.NEWNET)  # This comes before any thread starts, so that they all share the namespace.
    except OSError as error:
        sys.exit(str(error))
    ending: SimpleQueue[None] = SimpleQueue()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.put(None))
    frames, sender = wire.standard_stream()
    supervisor = Supervisor(sender)

    def serve() -> None:
        try:
            supervisor.serve(frames)
        finally:
            ending.put(None)

    wire.in_background(serve)
    ending.get()
    try:
        supervisor.stop()
    except (OSError, wire.OperationError) as error:
        sys.exit(str(error))
    sender.close(1)
    os._exit(0)
