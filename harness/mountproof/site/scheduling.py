"""Keeps a group's `update`, `migrate`, `reschedule` and `disconnect`, with the waits cut to what a test can afford."""

import re
from collections.abc import Sequence
from typing import Any

from mountproof.scenario.fields import format_duration
from mountproof.site.blocks import Block
from mountproof.site.found import Json

SECOND = 10**9
_HEALTHY_FOR = 1 * SECOND
_UPDATE = ("MaxParallel", "Canary", "AutoPromote", "AutoRevert", "HealthyDeadline", "ProgressDeadline")
_MIGRATE = ("MaxParallel", "HealthyDeadline")
_RESCHEDULE = ("Attempts", "Interval", "Delay", "DelayFunction", "MaxDelay", "Unlimited")
_DISCONNECT = ("LostAfter", "Replace", "Reconcile", "StopOnClientAfter")
_DISCONNECT_BEFORE_1_8 = ("MaxClientDisconnect", "StopAfterClientDisconnect", "PreventRescheduleOnLost")
_DURATION = re.compile(r"(Deadline|Interval|Delay|After|ClientDisconnect)$")


def duration(nanoseconds: int) -> str:
    return format_duration(nanoseconds / SECOND)


def _values(settings: Json, keys: Sequence[str]) -> dict[str, Any]:
    return {
        re.sub(r"(?<!^)(?=[A-Z])", "_", key).lower(): duration(value) if _DURATION.search(key) else value
        for key in keys
        if (value := settings.get(key)) not in (None, "")
    }


def _inherited(job: Json | None, group: Json | None) -> Json:
    """A job that a server holds has zeros at its own level for what it leaves to its groups, so the group wins."""
    return (job or {}) | {key: value for key, value in (group or {}).items() if value is not None}


def _health(settings: Json, kind: str, changes: list[str]) -> dict[str, str]:
    wanted = settings.get("MinHealthyTime")
    if wanted is None or wanted > _HEALTHY_FOR:
        changes.append(f"`{kind}` counts an allocation as healthy once its tasks have run for {duration(_HEALTHY_FOR)}")
    return {"health_check": "task_states", "min_healthy_time": duration(min(wanted or _HEALTHY_FOR, _HEALTHY_FOR))}


def update(job: Json, group: Json, most_canaries: int, changes: list[str]) -> Block:
    settings = _inherited(job.get("Update"), group.get("Update"))
    if settings.get("MaxParallel") == 0:
        return Block("update", values={"max_parallel": 0})
    values: dict[str, Any] = _values(settings, _UPDATE) | _health(settings, "update", changes)
    if not values.get("healthy_deadline", "1").strip("0s"):
        del values["healthy_deadline"]
    if (canaries := values.get("canary", 0)) > most_canaries:
        changes.append(f"its {canaries} canaries are cut to {most_canaries}")
        values["canary"] = most_canaries
    if not values.get("canary"):
        values |= {"canary": None, "auto_promote": None}
    if job.get("Type") == "system":
        values["stagger"] = duration(_HEALTHY_FOR)
    return Block("update", values=values)


def migrate(job: Json, group: Json, changes: list[str]) -> Block:
    settings = _inherited(job.get("Migrate"), group.get("Migrate"))
    return Block("migrate", values=_values(settings, _MIGRATE) | _health(settings, "migrate", changes))


def reschedule(job: Json, group: Json) -> list[Block]:
    values = _values(_inherited(job.get("Reschedule"), group.get("ReschedulePolicy")), _RESCHEDULE)
    return [Block("reschedule", values=values)] if values else []


def add_disconnect(group: Json, block: Block) -> None:
    """The job keeps the spelling that it has, since a release that no longer takes it is worth knowing of."""
    if values := {
        key: each for key, each in _values(group.get("Disconnect") or {}, _DISCONNECT).items() if each != "0s"
    }:
        block.blocks.append(Block("disconnect", values=values))
    else:
        block.values |= {key: each for key, each in _values(group, _DISCONNECT_BEFORE_1_8).items() if each}
