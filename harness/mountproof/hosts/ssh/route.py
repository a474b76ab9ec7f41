"""The way to a machine: its entry in the inventory, laid over ~/.ssh/config."""

import getpass
import glob
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import paramiko

from mountproof.errors import BadInput
from mountproof.hosts.ssh.inventory import Login, split_destination
from mountproof.scenario.document import read_text

_DEEPEST = 8
_USUAL_KEYS = ("id_ed25519", "id_ecdsa", "id_rsa")


@dataclass(frozen=True)
class Hop:
    """One login. It is reached through `jump`, or else through `proxy_command`, or else directly."""

    host: str
    port: int
    user: str
    keys: tuple[Path, ...]
    only_these_keys: bool
    """Of the agent's keys, offer no others."""
    known_as: str
    """Its name in known_hosts."""
    known_hosts: tuple[Path, ...]
    jump: "Hop | None"
    proxy_command: str | None

    def __str__(self) -> str:
        return f"{self.host} port {self.port}"

    def ssh_command(self) -> str:
        """For a person to try the same login by hand."""
        jumps, hop = [], self.jump
        while hop:
            jumps.append(f"{hop.user}@{f'[{hop.host}]' if ':' in hop.host else hop.host}:{hop.port}")
            hop = hop.jump
        words = ["-J", ",".join(reversed(jumps))] if jumps else []
        words += ["-o", f"ProxyCommand={self.proxy_command}"] if self.proxy_command else []
        return shlex.join(["ssh", *words, "-p", str(self.port), f"{self.user}@{self.host}"])


def find_route(login: Login, folder: Path) -> Hop:
    """The last hop. A relative `key` is in `folder`."""
    file = Path.home() / ".ssh/config"
    try:
        return _hop(login, folder, _with_includes(file, 0) if file.exists() else "", 0)
    except (paramiko.SSHException, ValueError) as error:
        raise BadInput(f"{file} can't be used: {error}") from None


def _hop(login: Login, folder: Path, config: str, depth: int) -> Hop:
    if depth > _DEEPEST:
        raise BadInput(f"the jump hosts of {login.host} go round in a circle; give the first one `ProxyJump none`")
    user, alias, port = split_destination(login.host)
    given = {"User": login.user or user, "Port": login.port or port}
    # The first value wins, and a ProxyCommand's %r and %p must see ours.
    first = "".join(f"{name} {value}\n" for name, value in given.items() if value)
    options = paramiko.SSHConfig.from_text(first + config).lookup(alias)
    host, port = options["hostname"], int(options.get("port", 22))

    jump = login.jump or _proxy_jump(options.get("proxyjump", "none"))
    if login.key:
        keys = [folder / os.path.expanduser(login.key)]  # noqa: PTH111 (Path's raises for an unknown user)
        if not keys[0].exists():
            raise BadInput(f"there is no key at {keys[0]}; a relative `key` starts at the inventory's folder")
    else:
        named = options.get("identityfile") or [f"~/.ssh/{name}" for name in _USUAL_KEYS]
        keys = [key for name in named if (key := Path(name).expanduser()).exists()]
    files = shlex.split(options.get("userknownhostsfile", "~/.ssh/known_hosts"))
    files += shlex.split(options.get("globalknownhostsfile", "/etc/ssh/ssh_known_hosts"))
    return Hop(
        host=host,
        port=port,
        user=options.get("user") or getpass.getuser(),
        keys=tuple(keys),
        only_these_keys=bool(login.key) or options.get("identitiesonly", "no").lower() == "yes",
        known_as=options.get("hostkeyalias") or (host if port == 22 else f"[{host}]:{port}").lower(),
        known_hosts=tuple(Path(name).expanduser() for name in files),
        jump=_hop(jump, folder, config, depth + 1) if jump else None,
        proxy_command=None if jump else options.get("proxycommand"),
    )


def _proxy_jump(value: str) -> Login | None:
    login = None
    if value.lower() != "none":
        for destination in value.split(","):
            split_destination(destination)  # Its message is shorter than the model's.
            login = Login(host=destination, jump=login)
    return login


def _with_includes(file: Path, depth: int, block: str = "Host *") -> str:
    """paramiko reads past `Include`, and takes a comment after a value to be part of it."""
    if depth > _DEEPEST:
        raise ValueError(f"{file} includes itself")
    lines = []
    for line in read_text(file).splitlines():
        keyword, value = re.findall(r"\s*(\w*)[\s=]*(.*)", line)[0]
        if keyword.lower() != "proxycommand" and '"' not in value:
            value = re.sub(r"\s+#.*", "", value)
        if keyword.lower() in ("host", "match"):
            block = f"{keyword} {value}"
        if keyword.lower() == "include":
            for pattern in shlex.split(value):
                for name in sorted(glob.glob(str(Path.home() / ".ssh" / Path(pattern).expanduser()))):  # noqa: PTH207
                    lines += [_with_includes(Path(name), depth + 1, block), block]
        elif keyword:
            lines.append(f"{keyword} {value}")
    return "\n".join(lines)
