"""Finds the way to a machine, from its entry in the inventory and the user's SSH configuration."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from mountproof.errors import BadInput
from mountproof.hosts.ssh.inventory import Login, split_destination
from mountproof.hosts.ssh.openssh import SshConfig

_MOST_JUMPS = 8


@dataclass(frozen=True)
class Hop:
    """One login. It is reached through `jump`, or else through `proxy_command`, or else directly."""

    host: str
    port: int
    user: str
    keys: tuple[Path, ...]
    only_these_keys: bool
    """Whether the agent's other keys are held back."""
    agent: str
    """The socket of the SSH agent, or nothing if there is none."""
    known_as: str
    """The machine's name in known_hosts."""
    known_hosts: tuple[Path, ...]
    jump: "Hop | None"
    proxy_command: str | None

    def __str__(self) -> str:
        return f"{self.host} port {self.port}"

    def ssh_command(self) -> str:
        """Return the command with which a person can try the same login by hand."""
        jumps, hop = [], self.jump
        while hop:
            jumps.append(f"{hop.user}@{f'[{hop.host}]' if ':' in hop.host else hop.host}:{hop.port}")
            hop = hop.jump
        words = ["-J", ",".join(reversed(jumps))] if jumps else []
        words += ["-o", f"ProxyCommand={self.proxy_command}"] if self.proxy_command else []
        return shlex.join(["ssh", *words, "-p", str(self.port), f"{self.user}@{self.host}"])


def find_route(login: Login, folder: Path, depth: int = 0) -> Hop:
    """Return the last hop to a machine. A relative `key` is in `folder`."""
    if depth > _MOST_JUMPS:
        raise BadInput(f"the jump hosts of {login.host} go round in a circle; give the first one `ProxyJump none`")
    user, alias, port = split_destination(login.host)
    config = SshConfig(alias, login.user or user, login.port or port)
    host, port = config.get("hostname"), int(config.get("port"))
    jump = login.jump or _proxy_jump(config.get("proxyjump"))
    if login.key:
        keys = [folder / os.path.expanduser(login.key)]  # noqa: PTH111 (Path's raises for an unknown user)
        if not keys[0].exists():
            raise BadInput(f"there is no key at {keys[0]}; a relative `key` starts at the inventory's folder")
    else:
        keys = [key for key in config.key_files() if key.exists()]
    return Hop(
        host=host,
        port=port,
        user=config.get("user"),
        keys=tuple(keys),
        only_these_keys=bool(login.key) or config.get("identitiesonly") == "yes",
        agent=_agent(config),
        known_as=config.get("hostkeyalias") or (host if port == 22 else f"[{host}]:{port}"),
        known_hosts=(*config.files("userknownhostsfile"), *config.files("globalknownhostsfile")),
        jump=find_route(jump, folder, depth + 1) if jump else None,
        proxy_command=None if jump else config.expand(config.get("proxycommand")) or None,
    )


def _agent(config: SshConfig) -> str:
    if config.is_none("identityagent"):
        return ""
    named = config.get("identityagent") or "SSH_AUTH_SOCK"
    if named == "SSH_AUTH_SOCK" or named.startswith("$"):
        return os.environ.get(named.removeprefix("$"), "")
    return str(config.files("identityagent")[0])


def _proxy_jump(value: str) -> Login | None:
    login = None
    for destination in filter(None, value.split(",")):
        try:
            split_destination(destination)
        except ValueError as error:
            raise BadInput(f"ProxyJump can't be used: {error}") from None
        login = Login(host=destination, jump=login)
    return login
