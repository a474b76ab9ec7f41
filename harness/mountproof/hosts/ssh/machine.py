"""One machine of the inventory."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from weakref import WeakSet

from mountproof.architectures import ARCHITECTURES, UNAME_CHOICES, from_uname
from mountproof.errors import HarnessError
from mountproof.hosts.inside import command
from mountproof.hosts.interface import HostLost, Network
from mountproof.hosts.namespaces.network import SupervisedNetwork
from mountproof.hosts.ssh import uploads
from mountproof.hosts.ssh.connection import Connection
from mountproof.hosts.ssh.inventory import MachineConfig
from mountproof.hosts.ssh.program import OwnConnection, run
from mountproof.hosts.ssh.route import Hop
from mountproof.hosts.ssh.uploads import Upload

_OLDEST_GLIBC = (2, 28)

_INSPECT = (
    'uname -s; uname -m; id -u; echo "$(getconf GNU_LIBC_VERSION 2>/dev/null)"; '
    'for tool; do command -v "$tool" >/dev/null || echo "$tool"; done'
)

_logins = threading.Semaphore(6)
"""sshd starts to drop connections when ten are logging in, and a jump host sees those of every machine."""


class Machine:
    def __init__(self, entry: MachineConfig, origin: str, hop: Hop) -> None:
        self.name = entry.label
        self.origin = origin
        """The file and line of the machine's entry in the inventory."""
        self._entry = entry
        self._hop = hop
        self._sudo = bool(entry.sudo)
        self._placed: set[str] = set()
        self._placing = threading.Lock()
        self._lock = threading.Lock()
        self._connections: WeakSet[Connection] = WeakSet()
        self._closed = False

    def inspect(self) -> str:
        """Check that the machine can run hosts and that we can be root on it, and return its architecture."""
        with self._connected() as connection:
            system, processor, user, libc, *missing = run(connection, _INSPECT, *uploads.TOOLS, sudo=False).splitlines()
            if system != "Linux" or from_uname(processor) not in ARCHITECTURES:
                raise HarnessError(f"it runs {system} on {processor}. List only Linux on {UNAME_CHOICES}")
            version = tuple(int(part) for part in libc.removeprefix("glibc ").split(".")[:2] if part.isdigit())
            if version < _OLDEST_GLIBC:
                raise HarnessError(f"it has {libc or 'no glibc'}. List only machines with glibc 2.28 or later")
            if missing:
                raise HarnessError(f"it lacks {' and '.join(missing)}. Install that there")
            if self._entry.sudo is None:
                self._sudo = user != "0"
            if run(connection, "id -u", sudo=self._sudo).strip() != "0":
                raise HarnessError(
                    f"{self._hop.user} is not root, and hosts need root. Set `sudo: true` or `user: root`"
                )
        return from_uname(processor)

    def path(self, upload: Upload) -> str:
        return f"{self._entry.cache.rstrip('/')}/{upload.name}"

    def place(self, wanted: Sequence[Upload], say: Callable[[str], None]) -> None:
        def sending(what: str) -> None:
            say(f"uploading {what} to {self.name}")

        with self._placing:
            if not (missing := [upload for upload in wanted if upload.name not in self._placed]):
                return
            with self._connected() as connection:
                for upload in missing:
                    try:
                        uploads.place(connection, upload, self._entry.cache, sudo=self._sudo, sending=sending)
                    except HarnessError as error:
                        remedy = "" if connection.loss() else ". Mend that, or set another `cache` in the inventory"
                        raise HarnessError(
                            f"could not put {upload.title} in {self._entry.cache}: {error}{remedy}"
                        ) from error
                    self._placed.add(upload.name)

    def sweep_drafts(self) -> list[str]:
        with self._connected() as connection:
            return uploads.sweep_drafts(connection, self._entry.cache, sudo=self._sudo)

    def supervisor(self, bundle: Upload, code: Upload, closed: Callable[[Network], None]) -> SupervisedNetwork:
        """Start a supervisor on a connection of its own.

        sshd allows only ten sessions on a connection, and this way a lost connection costs only one case.
        """
        connection = self._connect()
        try:
            argv = command("supervisor", bundle=self.path(bundle), code=self.path(code))
            return SupervisedNetwork(OwnConnection(connection, argv, sudo=self._sudo), self.name, closed)
        except BaseException:
            connection.close()
            raise

    def close(self) -> None:
        """Cut off logins and uploads that are under way, and refuse new ones."""
        with self._lock:
            self._closed = True
            connections = list(self._connections)
        for connection in connections:
            connection.close()

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        with closing(self._connect()) as connection:
            yield connection

    def _connect(self) -> Connection:
        connection = Connection(self._hop)
        with _logins:
            with self._lock:
                if self._closed:
                    raise HostLost("the backend is closed")
                self._connections.add(connection)
            connection.open()
        return connection
