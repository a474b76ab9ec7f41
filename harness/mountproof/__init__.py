"""End-to-end upgrade tests for Nomad's CSI storage.

The names in `__all__` are the public Python API. Every module below this one may change in any release.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mountproof.api import CheckFailed, Cluster, Mount
else:

    def __getattr__(name: str) -> object:
        # pytest imports this package in every project, and so does `--help`.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from mountproof import api

        return getattr(api, name)


__all__ = ["CheckFailed", "Cluster", "Mount"]
