"""One SSH connection to a machine, through its jump hosts."""

import logging
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from typing import Any, cast

import paramiko

from mountproof.errors import HarnessError
from mountproof.hosts.inside.wire import in_background
from mountproof.hosts.ssh.known_hosts import KnownKeys
from mountproof.hosts.ssh.login import log_in
from mountproof.hosts.ssh.route import Hop

TIMEOUT = 30
"""The seconds that each stage of a login may take."""

KEEPALIVE_INTERVAL = 5.0
KEEPALIVE_COUNT_MAX = 12

BROKEN = (OSError, EOFError, paramiko.SSHException)
"""paramiko raises these exceptions when a connection fails."""

_REMEDY = "Check the address and the port, and that sshd runs there"

# Without a handler, paramiko prints a traceback for each error that it also raises.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class _Tunnel:
    """A channel whose `close` never raises. An error there would end the tunnelled transport's thread half-way."""

    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel

    def __getattr__(self, name: str) -> Any:
        return getattr(self._channel, name)

    def close(self) -> None:
        with suppress(*BROKEN):
            self._channel.close()


class Connection:
    """A connection to one machine. Any thread may call `close` at any time, which ends whatever waits on it."""

    def __init__(self, hop: Hop) -> None:
        self.hop = hop
        self._lock = threading.Lock()
        self._parts = ExitStack()
        self._closed = threading.Event()
        self._transport: paramiko.Transport | None = None
        self._socket: socket.socket | None = None
        self._silent = False

    def open(self) -> None:
        """Connect and log in, or raise `HarnessError` with the cause and the remedy."""
        try:
            self._transport = self._log_in_to(self.hop)
        except BaseException:
            self.close()
            raise
        in_background(self._watch, self._transport)

    def session(self) -> paramiko.Channel:
        assert self._transport
        return self._transport.open_session(timeout=TIMEOUT)

    def loss(self) -> str | None:
        """Say what happened to the connection if it is gone, or return None."""
        assert self._transport
        self._transport.join(0.5)  # A transport closes its channels a moment before it counts as inactive.
        if self._transport.is_active() and not self._silent:
            return None
        what = f"was silent for {KEEPALIVE_INTERVAL * KEEPALIVE_COUNT_MAX:g} s" if self._silent else "was lost"
        return f"the SSH connection to {self.hop} {what}. Check the machine and the network, then run it again"

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            # The socket goes first, because closing a channel writes, and a dead peer could block that.
            if self._socket:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
            with suppress(*BROKEN):
                self._parts.close()

    def _own(self, parts: ExitStack) -> None:
        with self._lock:
            if self._closed.is_set():
                parts.close()
                raise HarnessError("the connection was closed")
            self._parts.push(parts)

    def _log_in_to(self, hop: Hop) -> paramiko.Transport:
        known = KnownKeys(hop)
        parts = ExitStack()
        way = self._open_socket(hop, parts)
        transport = parts.enter_context(paramiko.Transport(way))
        if isinstance(way, socket.socket):
            self._socket = way
        self._own(parts)
        transport.banner_timeout = transport.handshake_timeout = transport.auth_timeout = TIMEOUT
        options = transport.get_security_options()
        options.key_types = known.preferred(list(options.key_types))
        try:
            transport.start_client(timeout=2 * TIMEOUT)
            known.check(transport.get_remote_server_key())
            log_in(transport, hop)
        except BROKEN as error:
            through = f" through `{hop.proxy_command}`" if hop.proxy_command else ""
            cause = str(error) or "it hung up"
            raise HarnessError(f"{hop} did not complete an SSH login{through}: {cause}. {_REMEDY}") from error
        return transport

    def _open_socket(self, hop: Hop, parts: ExitStack) -> socket.socket | paramiko.Channel:
        if hop.jump:
            try:
                jump = self._log_in_to(hop.jump)
            except HarnessError as error:
                raise HarnessError(f"at the jump host: {error}") from error
            try:
                tunnel = jump.open_channel("direct-tcpip", (hop.host, hop.port), ("127.0.0.1", 0), timeout=TIMEOUT)
                return cast(paramiko.Channel, _Tunnel(tunnel))
            except BROKEN as error:
                raise HarnessError(
                    f"the jump host {hop.jump} could not reach {hop}: {getattr(error, 'text', error)}. "
                    f"{_REMEDY}, and that the jump host has AllowTcpForwarding"
                ) from error
        if hop.proxy_command:
            ours, theirs = socket.socketpair()
            with theirs:
                stream = theirs.fileno()
                proxy = subprocess.Popen(f"exec {hop.proxy_command}", shell=True, stdin=stream, stdout=stream)
            parts.enter_context(proxy)
            parts.callback(proxy.kill)
            return parts.enter_context(ours)
        try:
            direct = parts.enter_context(socket.create_connection((hop.host, hop.port), TIMEOUT))
        except (OSError, UnicodeError) as error:
            raise HarnessError(f"could not reach {hop}: {getattr(error, 'strerror', 0) or error}. {_REMEDY}") from error
        direct.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return direct

    def _watch(self, transport: paramiko.Transport) -> None:
        """Close the connection when keepalives go unanswered, because a machine that loses power closes nothing.

        Intervals are counted instead of seconds, so that a suspension of this process does not look like silence.
        """

        def ask() -> None:
            with suppress(*BROKEN):
                transport.global_request("keepalive@openssh.com")

        asking, missed = None, 0
        while not self._closed.wait(KEEPALIVE_INTERVAL):
            if not (asking and asking.is_alive()):
                asking, missed = in_background(ask), 0
            elif (missed := missed + 1) >= KEEPALIVE_COUNT_MAX:
                self._silent = True
                self.close()
