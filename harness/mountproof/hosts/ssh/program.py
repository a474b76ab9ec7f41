"""A program on a machine, with its stdin and stdout as a stream."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from mountproof.errors import HarnessError
from mountproof.hosts.link import TIMEOUT
from mountproof.hosts.ssh.connection import BROKEN, Connection

_BEGUN = "mountproof-begins"
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PACKET = 32000


class Program:
    def __init__(self, connection: Connection, argv: Sequence[str], *, sudo: bool) -> None:
        """Start the program, and return once it runs. Whatever the user's login scripts print is skipped."""
        self._connection = connection
        self._early = b""
        words = ["env", "-i", f"PATH={_PATH}", "sh", "-c", f'cd / && echo {_BEGUN} && exec "$@"', "sh", *argv]
        try:
            self._channel = connection.session()
            self._channel.exec_command(shlex.join(["env", "LC_ALL=C", "sudo", "-n", "--", *words] if sudo else words))
            self._channel.settimeout(TIMEOUT)
            while (mark := f"{_BEGUN}\n".encode()) not in self._early:
                if not (chunk := self._channel.recv(_PACKET)):
                    raise self._refusal(sudo)
                self._early += chunk
        except BROKEN as error:
            cause = f"no answer in {TIMEOUT:g} s" if isinstance(error, TimeoutError) else error
            raise HarnessError(connection.loss() or f"could not start a command: {cause}. {self._try}") from error
        self._early = self._early.partition(mark)[2]
        self._channel.settimeout(None)

    def recv(self, size: int, /) -> bytes:
        early, self._early = self._early[:size], self._early[size:]
        try:
            return early or self._channel.recv(size)
        except BROKEN:
            return b""

    def sendall(self, data: bytes, /) -> None:
        try:
            for start in range(0, len(data), _PACKET):  # paramiko copies all the rest after each packet.
                self._channel.sendall(data[start : start + _PACKET])
        except BROKEN as error:
            raise BrokenPipeError(str(error)) from error

    def exit_reason(self) -> str:
        self._channel.status_event.wait(5)
        errors = b""
        with suppress(*BROKEN):
            while self._channel.recv_stderr_ready():
                errors += self._channel.recv_stderr(_PACKET)
        words = errors.decode(errors="replace").strip()
        if self._channel.exit_status >= 0:
            return words or f"its program on {self._connection.hop} ended with status {self._channel.exit_status}"
        return self._connection.loss() or words or f"its program on {self._connection.hop} was killed"

    def finish(self, timeout: float) -> bool:
        """Close the program's input, wait for it to end, and tell whether it succeeded."""
        with suppress(*BROKEN):
            self._channel.shutdown_write()
        if not self._channel.status_event.wait(timeout):
            raise HarnessError(f"a command on {self._connection.hop} had not ended after {timeout:g} s")
        return bool(self._channel.exit_status == 0)

    @property
    def _try(self) -> str:
        return f"Check that `{self._connection.hop.ssh_command()} true` works"

    def _refusal(self, sudo: bool) -> HarnessError:
        user, words = self._connection.hop.user, self.exit_reason()
        if self._connection.loss():
            return HarnessError(words)
        if sudo and "sudo" in words:
            cause = "wants a password" if "password" in words or "authentication" in words else "does not work"
            return HarnessError(
                f"sudo {cause} for {user} ({words}). Add `{user} ALL=(root) NOPASSWD: ALL` to the machine's sudoers, "
                "or log in as root"
            )
        said = self._early.decode(errors="replace").strip()
        return HarnessError(f"{user} can't run commands ({said or words}). {self._try}")


class OwnConnection(Program):
    """The `link.Stream` of a program that has a connection to itself."""

    def close(self) -> None:
        with suppress(HarnessError):  # If the connection is gone, the program ends when sshd notices.
            self.finish(TIMEOUT)
        self._connection.close()


def run(connection: Connection, script: str, *arguments: str, sudo: bool, timeout: float = 600) -> str:
    """Run a line of shell and return its output, which must fit in the channel's window.

    Raises `HarnessError` if it fails.
    """
    program = Program(connection, ["sh", "-c", script, "sh", *arguments], sudo=sudo)
    if not program.finish(timeout):
        raise HarnessError(program.exit_reason())
    return b"".join(iter(lambda: program.recv(_PACKET), b"")).decode(errors="replace")
