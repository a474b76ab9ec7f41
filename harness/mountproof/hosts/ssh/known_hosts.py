"""Checks a machine's key against known_hosts, which `ssh-keygen -F` reads for us."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

import paramiko

from mountproof.errors import HarnessError
from mountproof.hosts.ssh import openssh
from mountproof.hosts.ssh.route import Hop

_FOUND = re.compile(r"^# Host .* found: line (\d+).*\n\s*(?:(@\S+)\s+)?\S+\s+(\S+)\s+(\S+)", re.MULTILINE)


class _Line(NamedTuple):
    file: str
    number: int
    marker: str
    kind: str
    key: str


class KnownKeys:
    """What the files say about one hop. They are never written."""

    def __init__(self, hop: Hop) -> None:
        self._hop = hop
        self._lines = list(_lines_about(hop))
        self._trusted = [line for line in self._lines if not line.marker]

    def preferred(self, algorithms: list[str]) -> list[str]:
        """A machine has several keys, and shows the first that we ask for."""
        kinds = {line.kind for line in self._trusted}
        return sorted(algorithms, key=lambda name: ("ssh-rsa" if name.startswith("rsa-") else name) not in kinds)

    def check(self, key: paramiko.PKey) -> None:
        hop, shown = self._hop, f"{key.get_name()} {key.fingerprint}"
        same = {line.marker: line for line in self._lines if line.key == key.get_base64()}
        if line := same.get("@revoked"):
            raise HarnessError(
                f"the host key of {hop} ({shown}) is revoked at {line.file}:{line.number}. Give the machine a new one"
            )
        if "" in same:
            return
        if self._trusted:
            line = self._trusted[0]
            forget = shlex.join(["ssh-keygen", "-f", line.file, "-R", hop.known_as])
            raise HarnessError(
                f"the host key of {hop} has changed: it is now {shown}, and {line.file}:{line.number} has another. "
                f"Someone may be in between. If you know why it changed, run `{forget}`, then `{hop.ssh_command()}`"
            )
        certified = any(line.marker == "@cert-authority" for line in self._lines)
        raise HarnessError(
            f"the host key of {hop} ({shown}) is not in {next(iter(hop.known_hosts), 'any known_hosts file')}"
            + (", and host certificates are not supported. Add the key itself there" if certified else "")
            + ("" if certified else f". Log in once with `{hop.ssh_command()}`, and check that fingerprint")
        )


def _lines_about(hop: Hop) -> Iterator[_Line]:
    for file in hop.known_hosts:
        if not file.exists():
            continue
        answer = openssh.run("ssh-keygen", "-F", hop.known_as, "-f", str(file))
        if answer.returncode not in (0, 1):
            raise HarnessError(f"{file} can't be read: {answer.stderr.strip()}")
        for number, marker, kind, key in _FOUND.findall(answer.stdout):
            yield _Line(str(file), int(number), marker, kind, key)
