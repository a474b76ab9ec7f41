"""Finds a run's containers, networks and volumes by their labels, and removes them."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from docker.errors import APIError, NotFound

from mountproof.errors import HarnessError
from mountproof.hosts.docker.engine import Engine

RUN = "mountproof.run"
"""Every container, network and volume has this label, whose value names its run."""
CLUSTER = "mountproof.cluster"
SENTINEL = "mountproof.anchor"
"""This label marks a run's sentinel, which is a container that runs for exactly as long as the run lives."""
OWNER = "mountproof.owner"
"""This label of a sentinel names the process that made it."""
IMAGE = "mountproof.image"

_TIMEOUT = 30
_STARTING = 300
"""A sentinel that has not started counts as live for this many seconds, unless its owner is known to have ended."""

_BUSY = (403, 409)


class _Resource(NamedTuple):
    kind: str
    name: str
    id: str
    run: str


def sentinel_labels(run: str) -> dict[str, str]:
    return {RUN: run, SENTINEL: "yes", OWNER: f"{_pid_space()}/{os.getpid()}"}


def _pid_space() -> str:
    """Return a name for our pid namespace that is unique across machines, or an empty string if there is no /proc."""
    try:
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()}/{Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return ""


def _has_ended(owner: str) -> bool:
    space, _, pid = owner.rpartition("/")
    if space and space == _pid_space() and pid.isdecimal():
        try:
            os.kill(int(pid), 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
    return False


def _is_live(sentinel: dict[str, Any], now: float) -> bool:
    if sentinel["State"] == "created":
        return now - sentinel["Created"] < _STARTING and not _has_ended(sentinel["Labels"].get(OWNER, ""))
    return sentinel["State"] in ("running", "paused")


def remove_labelled(engine: Engine, label: str, value: str) -> None:
    with engine.errors_while_asked_to("list what this run made"):
        resources = _list(engine, f"{label}={value}")
    for resource in resources:
        _remove(engine, resource)


def sweep(engine: Engine) -> list[str]:
    """Remove what killed runs left, and nothing of a live one."""
    with engine.errors_while_asked_to("list what earlier runs left"):
        # The order matters. A run makes its sentinel first, so a live run whose resources were listed has one by now.
        resources = _list(engine, RUN)
        now = datetime.fromisoformat(engine.api.info()["SystemTime"]).timestamp()
        live = {
            sentinel["Labels"][RUN]
            for sentinel in engine.api.containers(all=True, filters={"label": f"{SENTINEL}=yes"})
            if _is_live(sentinel, now)
        }
    dead = [resource for resource in resources if resource.run and resource.run not in live]
    removed = []
    for resource in dead:
        # The engine makes a sentinel's volumes a moment before the sentinel, and marks them as in use. Volumes with no
        # container may therefore belong to a run that is starting, and are not waited for.
        timeout = 5 if any(other.run == resource.run and other.kind != "volume" for other in dead) else 0
        with suppress(HarnessError):
            _remove(engine, resource, timeout)
            removed.append(f"{resource.kind} {resource.name}")
    return removed


def remove_container(engine: Engine, container: str) -> None:
    _remove(engine, _Resource("container", container, container, ""))


def _list(engine: Engine, label: str) -> list[_Resource]:
    """List the resources that have a label, in an order in which they can be removed."""
    api = engine.api
    containers = api.containers(all=True, filters={"label": label})
    networks = api.networks(filters={"label": label})
    volumes = api.volumes(filters={"label": label})["Volumes"] or []
    return [
        *(_Resource("container", "".join(c["Names"] or ()).lstrip("/"), c["Id"], c["Labels"][RUN]) for c in containers),
        *(_Resource("network", each["Name"], each["Id"], each["Labels"][RUN]) for each in networks),
        *(_Resource("volume", each["Name"], each["Name"], each["Labels"][RUN]) for each in volumes),
    ]


def _remove(engine: Engine, resource: _Resource, timeout: float = _TIMEOUT) -> None:
    """Remove a resource, and wait until it is gone. It is busy while a container that used it is removing itself."""
    removers: dict[str, Callable[[str], object]] = {
        "container": lambda container: engine.api.remove_container(container, v=True, force=True),
        "network": engine.api.remove_network,
        "volume": engine.api.remove_volume,
    }
    deadline = time.monotonic() + timeout
    with engine.errors_while_asked_to(f"remove the {resource.kind} {resource.name}"), suppress(NotFound):
        while True:
            try:
                removers[resource.kind](resource.id)
            except APIError as error:
                if error.status_code not in _BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)
            else:
                return
