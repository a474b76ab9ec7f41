"""Hosts for a cluster's nodes: the interface, and the backends that make them."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from mountproof.errors import BadInput
from mountproof.hosts.interface import Backend

BACKENDS = {
    "namespaces": "mountproof.hosts.namespaces.backend",
    "docker": "mountproof.hosts.docker.backend",
    "ssh": "mountproof.hosts.ssh.backend",
}
"""The module of each backend. A module is imported only when its backend is chosen."""


class _BackendModule(Protocol):
    def open_backend(self, *, inventory: Path | None, image: str | None, say: Callable[[str], None]) -> Backend: ...


def _say_nothing(line: str) -> None:
    pass


def open_backend(
    name: str = "auto",
    *,
    inventory: Path | None = None,
    image: str | None = None,
    say: Callable[[str], None] = _say_nothing,
) -> Backend:
    """Open the backend of that name, or raise `BadInput` if it can't make hosts here.

    `say` is called with lines of progress.
    """
    if name != "auto":
        return _module(name).open_backend(inventory=inventory, image=image, say=say)
    if inventory is not None or image is not None:
        backend = open_backend("docker" if inventory is None else "ssh", inventory=inventory, image=image, say=say)
    else:
        backend = _first_that_works(say)
    say(f"using the {backend.name} backend")
    return backend


def fetch_backend(name: str, *, architecture: str, say: Callable[[str], None] = _say_nothing) -> None:
    """Fill the cache with what hosts need, which is the same for every backend. It needs no engine and no root."""
    from mountproof.hosts.bundle.code import code_layer
    from mountproof.hosts.bundle.runtime import runtime_layer

    if name != "auto":
        _require_known(name)
    runtime_layer(architecture, say)
    code_layer()


def _first_that_works(say: Callable[[str], None]) -> Backend:
    from mountproof.hosts.namespaces.backend import why_unavailable

    if (problem := why_unavailable()) is None:
        return open_backend("namespaces", say=say)
    try:
        return open_backend("docker", say=say)
    except BadInput as error:
        raise BadInput(f"no backend can make hosts here. Either way will do:\n- {problem}\n- {error}") from error


def _module(name: str) -> _BackendModule:
    _require_known(name)
    return cast(_BackendModule, import_module(BACKENDS[name]))


def _require_known(name: str) -> None:
    if name not in BACKENDS:
        raise BadInput(f"there is no backend named {name!r}; choose from auto, {', '.join(BACKENDS)}")
