"""Reads a job, as a server holds it, into the record that the checks use."""

import re
from collections.abc import Iterator
from typing import Any

from mountproof.history.records import JobSubmitted
from mountproof.history.views import MountSpec, Request, TaskMount, TaskSpec
from mountproof.nomad.stand_in import type_of, volume_requests, writes_a_mark
from mountproof.scenario.alloc_layout import DISK_FOLDERS

_Json = dict[str, Any]
_NANOSECONDS = 10**9


def job_record(spec: _Json) -> JobSubmitted:
    groups: list[_Json] = spec["TaskGroups"]
    requests = [_request(group, *each) for group in groups for each in volume_requests(group).items()]
    configs = [task.get("Config") or {} for group in groups for task in group["Tasks"]]
    sticky = [
        each for each in groups if any((each.get("EphemeralDisk") or {}).get(key) for key in ("Sticky", "Migrate"))
    ]
    # Such a job has no allocation of its own. It only launches other jobs.
    is_template = (spec.get("Periodic") or spec.get("ParameterizedJob")) and not spec.get("ParentID")
    return JobSubmitted(
        job=f"{spec['Namespace']}/{spec['ID']}",
        count=0 if is_template else sum(group["Count"] for group in groups),
        requests=(*requests, *(each for group in groups for each in _disk(group))),
        type=spec["Type"],
        tasks=tuple(_task(group, task) for group in groups for task in group["Tasks"]),
        sticky_disks=tuple(group["Name"] for group in sticky),
        unwatched=(
            *("the data on the ephemeral disk" for each in sticky if not any(_disk(each))),
            *(f"the container's mount of {source}" for config in configs for source in container_mounts(config)),
            *(f"the mount at {each}" for group in groups for each in _variable_destinations(group)),
        ),
        stop_seconds=max(map(_stop_seconds, groups)),
        deploy_seconds=max(_healthy_seconds(group.get("Update")) * max(group["Count"], 1) for group in groups),
        migrate_seconds=max(_healthy_seconds(group.get("Migrate")) for group in groups),
    )


def is_csi_plugin(spec: _Json) -> bool:
    return any(task.get("CSIPluginConfig") for group in spec["TaskGroups"] for task in group["Tasks"])


def is_constrained(spec: _Json) -> bool:
    groups = spec["TaskGroups"]
    return any(
        each.get("Constraints") for each in (spec, *groups, *(task for group in groups for task in group["Tasks"]))
    )


def _task(group: _Json, task: _Json) -> TaskSpec:
    lifecycle = task.get("Lifecycle") or {}
    return TaskSpec(
        group=group["Name"], name=task["Name"], hook=lifecycle.get("Hook") or "", sidecar=bool(lifecycle.get("Sidecar"))
    )


def _request(group: _Json, label: str, volume: _Json) -> Request:
    """The volume is read through a task that mounts it at a plain path, and preferably through one that lasts."""
    mounts = [
        (task, mount)
        for task in group["Tasks"]
        for mount in task.get("VolumeMounts") or ()
        if mount["Volume"] == label and _is_plain(mount["Destination"])
    ]
    readers = [
        (_task(group, task), mount["Destination"], writes_a_mark(task, mount["Destination"])) for task, mount in mounts
    ]
    asked: dict[str, dict[str, TaskMount]] = {}
    for task, mount in mounts:
        asked.setdefault(task["Name"], {})[mount["Destination"]] = TaskMount(
            read_only=bool(mount.get("ReadOnly")), propagation=mount.get("PropagationMode") or "private"
        )
    options = volume.get("MountOptions") or {}
    reader = min(readers, key=lambda each: each[0].is_ephemeral, default=None)
    return Request(
        group=group["Name"],
        source=volume["Source"],
        type=type_of(volume),
        sticky=bool(volume.get("Sticky")),
        per_alloc=bool(volume.get("PerAlloc")),
        read_only=bool(volume.get("ReadOnly")),
        destination=reader[1] if reader else None,
        task=reader[0].name if reader else None,
        access=volume.get("AccessMode") or None,
        attachment=volume.get("AttachmentMode") or None,
        mount_options=MountSpec(fs_type=options.get("FSType") or "", flags=options.get("MountFlags")),
        mounts=asked,
        marked=bool(reader and reader[2]),
    )


def _is_plain(destination: str | None) -> bool:
    return bool(re.fullmatch(r"/[^$]*", destination or ""))


def _variable_destinations(group: _Json) -> list[str]:
    """Only the client knows where a relative path, or one with a variable, leads."""
    mounts = (mount for task in group["Tasks"] for mount in task.get("VolumeMounts") or ())
    return [mount["Destination"] for mount in mounts if not _is_plain(mount["Destination"])]


def _disk(group: _Json) -> Iterator[Request]:
    """An ephemeral disk is watched through a task of the harness that has marked it."""
    for folder in DISK_FOLDERS:
        tasks = [_task(group, task) for task in group["Tasks"] if writes_a_mark(task, folder)]
        if reader := min(tasks, key=lambda task: task.is_ephemeral, default=None):
            disk = group.get("EphemeralDisk") or {}
            yield Request(
                group=group["Name"],
                source=folder,
                type="disk",
                migrate=bool(disk.get("Migrate")),
                destination=folder,
                task=reader.name,
                marked=True,
            )


def container_mounts(config: _Json) -> Iterator[str]:
    """What a container has of its host. A relative path is in the allocation's own folder, and a name is a volume."""
    for each in _items(config.get("volumes")):
        source = str(each).partition(":")[0]
        if source.startswith(("/", "${meta", "${attr", "${node")) or config.get("volume_driver") == "local":
            yield source
    for each in (*_items(config.get("mount")), *_items(config.get("mounts"))):
        source = str(each.get("source") or "") if isinstance(each, dict) else ""
        if source and (source.startswith("/") or each.get("type") in (None, "volume")):
            yield source


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _stop_seconds(group: _Json) -> float:
    """Nomad stops a leader, the other tasks and the sidecars in turn, so their times are added."""
    nanoseconds = group.get("ShutdownDelay") or 0
    for task in group["Tasks"]:
        nanoseconds += task.get("ShutdownDelay") or 0
        nanoseconds += 0 if task.get("KillSignal") == "SIGKILL" else task.get("KillTimeout") or 0
    return nanoseconds / _NANOSECONDS


def _healthy_seconds(strategy: _Json | None) -> float:
    return (strategy.get("MinHealthyTime") or 0) / _NANOSECONDS if strategy and strategy.get("MaxParallel") else 0.0
