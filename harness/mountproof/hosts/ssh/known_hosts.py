"""Holds a machine's key against known_hosts. paramiko's own reader knows no patterns and no `@revoked`."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

import paramiko

from mountproof.errors import HarnessError
from mountproof.hosts.ssh.route import Hop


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
            f"the host key of {hop} ({shown}) is not in {hop.known_hosts[0]}"
            + (", and host certificates are not supported. Add the key itself there" if certified else "")
            + ("" if certified else f". Log in once with `{hop.ssh_command()}`, and check that fingerprint")
        )


def _lines_about(hop: Hop) -> Iterator[_Line]:
    for file in hop.known_hosts:
        try:
            text = file.read_text(encoding="utf-8-sig", errors="replace")
        except FileNotFoundError:
            continue
        except OSError as error:
            raise HarnessError(f"{file} can't be read: {error.strerror}") from None
        for number, line in enumerate(text.split("\n"), start=1):
            words = line.split()
            marker = words.pop(0) if words and words[0].startswith("@") else ""
            if len(words) >= 3 and not words[0].startswith("#") and _names(words[0], hop.known_as):
                yield _Line(str(file), number, marker, words[1], words[2])


def _names(patterns: str, name: str) -> bool:
    if patterns.startswith("|"):
        hashed = re.fullmatch(r"\|1\|[A-Za-z0-9+/]{27}=\|\S+", patterns)
        return bool(hashed) and paramiko.HostKeys.hash_host(name, patterns) == patterns
    matching = [
        pattern
        for pattern in patterns.split(",")
        if re.fullmatch(re.escape(pattern.removeprefix("!")).replace(r"\*", ".*").replace(r"\?", "."), name, re.I)
    ]
    return bool(matching) and not any(pattern.startswith("!") for pattern in matching)
