"""Keeps a full disk under the hosts from reading as Nomad's fault."""

from collections.abc import Callable
from contextlib import suppress

from mountproof.errors import HarnessError
from mountproof.hosts.interface import HostLost

MINIMUM_FREE_BYTES = 10**9
"""Well before the disk is full, Nomad stops placing groups, which ask for 300 MB each by default."""


class DiskSpaceGuard:
    """On a full disk an agent refuses requests or dies, and can't even log why. So nothing is judged then."""

    def __init__(self, free: Callable[[], int]) -> None:
        self._free = free
        self._least = MINIMUM_FREE_BYTES

    def require(self) -> None:
        """Raise if the disk is nearly full or has been, since what was seen meanwhile can't be believed."""
        with suppress(HostLost):  # Whoever needs that host next reports it.
            self._least = min(self._least, self._free())
        if self._least < MINIMUM_FREE_BYTES:
            raise HarnessError(
                f"the hosts' disk is full, or nearly: it has {self._least // 10**6} MB of space left, "
                f"and a cluster needs {MINIMUM_FREE_BYTES // 10**6} MB. Make room in /var/tmp on the hosts' machine, "
                "or with --backend docker in the engine's data root"
            )
