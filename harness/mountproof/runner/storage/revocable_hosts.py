"""Cuts a case off from its hosts while they still run."""

from collections.abc import Callable
from typing import Any, cast

from mountproof.hosts.interface import Host, HostLost


class RevocableHosts:
    """After an interruption the case's thread is still observing, and would blame Nomad for what the cleanup does."""

    def __init__(self) -> None:
        self._revoked = False

    def wrap(self, host: Host) -> Host:
        """Return a host whose methods raise `HostLost` after `revoke`, even in a call that had begun before it."""
        return cast(Host, _GuardedHost(host, self._check))

    def revoke(self) -> None:
        self._revoked = True

    def _check(self, host: Host) -> None:
        if self._revoked:
            raise HostLost(f"{host.name} is gone: its cluster was closed")


class _GuardedHost:
    def __init__(self, host: Host, check: Callable[[Host], None]) -> None:
        self._host = host
        self._check = check

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._host, name)

        def call(*arguments: Any, **options: Any) -> Any:
            self._check(self._host)
            result = member(*arguments, **options)
            self._check(self._host)
            return result

        return call if callable(member) else member
