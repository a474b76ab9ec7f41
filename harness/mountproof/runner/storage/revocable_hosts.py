"""Takes the hosts away from a case while they are still running."""

from collections.abc import Callable
from typing import Any, cast

from mountproof.hosts.interface import Host, HostLost


class RevocableHosts:
    """After an interruption the case's thread is still looking, and would blame Nomad for what the cleaning does."""

    def __init__(self) -> None:
        self._withdrawn = False

    def lend(self, host: Host) -> Host:
        return cast(Host, _Lent(host, self._check))

    def withdraw(self) -> None:
        self._withdrawn = True

    def _check(self, host: Host) -> None:
        if self._withdrawn:
            raise HostLost(f"{host.name} is gone: its cluster was closed")


class _Lent:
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
