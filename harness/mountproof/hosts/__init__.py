"""Hosts for a cluster's nodes: the interface, and the backends that make them."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from mountproof.errors import BadInput
from mountproof.hosts.interface import Backend

BACKENDS = {
    "namespaces": "mountproof.hosts.namespaces.backend",
}
"""Each backend's module, which is imported only when it is chosen."""


class _BackendModule(Protocol):
    def open_backend(self, *, inventory: Path | None, image: str | None, say: Callable[[str], None]) -> Backend: ...

    def fetch_backend(self, *, architecture: str, say: Callable[[str], None]) -> None: ...


def _say_nothing(line: str) -> None:
    pass


def open_backend(
    name: str = "auto",
    *,
    inventory: Path | None = None,
    image: str | None = None,
    say: Callable[[str], None] = _say_nothing,
) -> Backend:
    """The backend of that name. Raises `BadInput` if it can't make hosts here. `say` gets lines of progress."""
    return _module(name).open_backend(inventory=inventory, image=image, say=say)


def fetch_backend(name: str, *, architecture: str, say: Callable[[str], None] = _say_nothing) -> None:
    """Fill the cache with what that backend's hosts need. Takes no engine and no root."""
    _module(name).fetch_backend(architecture=architecture, say=say)


def _module(name: str) -> _BackendModule:
    if name == "auto":
        name = "namespaces"
    if name not in BACKENDS:
        raise BadInput(f"there is no backend named {name!r}; choose from auto, {', '.join(BACKENDS)}")
    return cast(_BackendModule, import_module(BACKENDS[name]))
