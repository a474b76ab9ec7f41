"""Finds the jobs that keep data on their client, and so have something to lose by a drain."""

import posixpath
from collections.abc import Iterator

from mountproof.nomad.job_specs import container_mounts
from mountproof.nomad.stand_in import type_of, volume_requests
from mountproof.plan.site_files import LocalData, LocalKind
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES
from mountproof.site.found import Json, listed
from mountproof.site.names import namespace_of

_NO_DATA = ("/dev/", "/proc/", "/sys/", "/run/", "/var/run/", "/etc/localtime/", "/etc/timezone/")
"""Every client has these of its own."""


def local_data(job: Json) -> list[LocalData]:
    """The runbook's drain leaves system jobs where they are."""
    name = f"{namespace_of(job)}/{job.get('ID') or job.get('Name')}"
    groups = [] if job.get("Type") in SYSTEM_JOB_TYPES else listed(job, "TaskGroups")
    return [
        LocalData(job=name, kind=kind) for kind in dict.fromkeys(each for group in groups for each in _kinds(group))
    ]


def _kinds(group: Json) -> Iterator[LocalKind]:
    if any(type_of(each) == "host" for each in volume_requests(group).values()):
        yield "host volume"
    sources = (source for task in listed(group, "Tasks") for source in container_mounts(task.get("Config") or {}))
    if any(not f"{posixpath.normpath(each)}/".startswith(_NO_DATA) for each in sources):
        yield "bind mount"
    disk = group.get("EphemeralDisk") or {}
    if disk.get("Sticky") and not disk.get("Migrate"):
        yield "sticky disk"
