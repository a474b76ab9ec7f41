"""Asks OpenSSH's own programs what the user's files say, so that a login goes where `ssh` would go."""

import getpass
import hashlib
import os
import pwd
import re
import socket
import subprocess
from collections import defaultdict
from pathlib import Path

from mountproof.errors import BadInput

_TIMEOUT = 30


def run(*argv: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT
        )
    except FileNotFoundError:
        raise BadInput(f"the ssh backend needs `{argv[0]}` on this machine. Install OpenSSH's client") from None
    except subprocess.TimeoutExpired:
        raise BadInput(f"`{argv[0]} {argv[1]}` took over {_TIMEOUT} s. Look for a slow `Match exec`") from None


class SshConfig:
    """The settings that `ssh -G` gives for one destination.

    `ssh` takes the home folder from the user's account. mountproof takes it from HOME, which may differ under sudo.
    """

    def __init__(self, alias: str, user: str | None, port: int | None) -> None:
        self._alias = alias
        self._account_home = Path(pwd.getpwuid(os.getuid()).pw_dir)
        argv = ["ssh", "-G", *(["-l", user] if user else []), *(["-p", str(port)] if port else [])]
        if Path.home() != self._account_home:
            file = Path.home() / ".ssh/config"
            argv += ["-F", str(file) if file.exists() else os.devnull]
        answer = run(*argv, "-T", "--", alias)
        if answer.returncode:
            raise BadInput(f"`ssh -G {alias}` can't read your SSH configuration: {answer.stderr.strip()}")
        self._values: dict[str, list[str]] = defaultdict(list)
        for line in answer.stdout.splitlines():
            name, _, value = line.partition(" ")
            self._values[name].append(value)

    def get(self, name: str) -> str:
        """Return a setting, or nothing if it is unset or `none`."""
        value = next(iter(self._values[name]), "")
        return "" if value.lower() == "none" else value

    def is_none(self, name: str) -> bool:
        return self._values[name] == ["none"]

    def key_files(self) -> list[Path]:
        """`ssh -G` prints these as they were written, with their tokens and variables."""
        return [
            Path(os.path.expanduser(os.path.expandvars(self.expand(name))))  # noqa: PTH111 (Path's can raise)
            for name in self._values["identityfile"]
        ]

    def files(self, name: str) -> list[Path]:
        """Return the paths of a setting that `ssh -G` has expanded, and printed on one line with no quotes."""
        paths = [Path(each).expanduser() for each in re.split(r" (?=[/~])", self.get(name)) if each]
        theirs = self._account_home / ".ssh"
        return [Path.home() / ".ssh" / path.relative_to(theirs) if theirs in path.parents else path for path in paths]

    def expand(self, text: str) -> str:
        """Fill in the tokens that ssh_config(5) lists."""
        here = socket.gethostname()
        tokens = {
            "%": "%",
            "d": str(Path.home()),
            "h": self.get("hostname"),
            "i": str(os.getuid()),
            "j": self.get("proxyjump"),
            "k": self.get("hostkeyalias") or self._alias,
            "L": here.partition(".")[0],
            "l": here,
            "n": self._alias,
            "p": self.get("port"),
            "r": self.get("user"),
            "u": getpass.getuser(),
        }
        tokens["C"] = hashlib.sha1("".join(tokens[each] for each in "lhpr").encode(), usedforsecurity=False).hexdigest()
        return re.sub("%(.)", lambda match: tokens.get(match[1], match[0]), text)
