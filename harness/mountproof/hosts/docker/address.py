"""Finds the user's Docker engine, in the order that testcontainers and then the `docker` command use."""

import os
from typing import NamedTuple

from docker.context import ContextAPI
from docker.tls import TLSConfig
from testcontainers.core.config import testcontainers_config
from testcontainers.core.docker_client import get_docker_host

from mountproof.errors import BadInput

DEFAULT_ADDRESS = "unix:///var/run/docker.sock"


class EngineAddress(NamedTuple):
    url: str
    tls: TLSConfig | None = None
    """The certificates that are stored with a Docker context, if it has any."""


def find_engine() -> EngineAddress:
    """The first of these that is set decides: `tc.host`, `DOCKER_HOST`, `DOCKER_CONTEXT` and the current context."""
    if testcontainers_config.tc_properties_get_tc_host() or os.environ.get("DOCKER_HOST"):
        return EngineAddress(get_docker_host() or DEFAULT_ADDRESS)
    # testcontainers would ignore DOCKER_CONTEXT, and would use the local engine when a context does not exist.
    name = os.environ.get("DOCKER_CONTEXT") or None
    chosen = f"the Docker context {name!r}, which DOCKER_CONTEXT names," if name else "the current Docker context"
    remedy = "`docker context ls` lists the contexts"
    try:
        context = ContextAPI.get_context(name)
    except Exception as error:  # The SDK raises a bare Exception for a damaged context.
        raise BadInput(f"{chosen} can't be read ({error}). {remedy}") from error
    if context is None:
        raise BadInput(f"{chosen} does not exist. {remedy}")
    if context.Name == "default":
        return EngineAddress(DEFAULT_ADDRESS)
    if not context.Host:
        raise BadInput(f"{chosen} has no Docker endpoint. {remedy}")
    return EngineAddress(context.Host, context.TLSConfig)
