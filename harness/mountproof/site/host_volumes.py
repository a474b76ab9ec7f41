"""Finds a site's host volumes, and says how a rehearsal makes each."""

from collections.abc import Collection

from mountproof.nomad.stand_in import type_of, volume_requests
from mountproof.plan.workload import host_volume_facts, without_index
from mountproof.scenario.vocabulary import HostKind
from mountproof.site.found import Found, Json, listed
from mountproof.site.names import namespace_of, plain_volume_id
from mountproof.site.volumes import SiteVolume


def requests_of(job: Json) -> list[Json]:
    return [each for group in listed(job, "TaskGroups") for each in volume_requests(group).values()]


def host_requests(job: Json) -> list[Json]:
    return [each for each in requests_of(job) if type_of(each) == "host"]


def csi_names(found: Found) -> set[str]:
    """Every name that a CSI volume has or is asked for by, without its index."""
    asked = [(job, each) for job in found.jobs for each in requests_of(job.spec) if type_of(each) == "csi"]
    named = [
        *((job, each.get("Source")) for job, each in asked),
        *((each, each.spec.get("ID")) for each in found.volumes),
    ]
    return {f"{namespace_of(item.spec)}/{without_index(plain_volume_id(name or ''))}" for item, name in named}


def host_name(namespace: str, identifier: str, taken: Collection[str]) -> str:
    """Nomad keeps the names of CSI and host volumes apart, and a scenario does not."""
    base, bracket, index = identifier.partition("[")
    return f"{base}-on-host{bracket}{index}" if f"{namespace}/{base}" in taken else identifier


def host_volume(name: str, origin: str, kind: HostKind, change: str = "") -> SiteVolume:
    return SiteVolume(name, origin, host=kind, facts=host_volume_facts(kind), changes=[change] * bool(change))


def dynamic_volumes(found: Found, taken: Collection[str]) -> dict[str, SiteVolume]:
    """Many clients may each have a volume of one name, and the first stands for all."""
    volumes: dict[str, SiteVolume] = {}
    for origin, spec, _ in found.host_volumes:
        namespace, plugin = namespace_of(spec), spec.get("PluginID")
        name = f"{namespace}/{host_name(namespace, plain_volume_id(spec.get('Name') or ''), taken)}"
        kind: HostKind = "registered" if not plugin else "mkdir" if plugin == "mkdir" else "fake"
        change = f"the fake host volume plugin stands in for `{plugin}`" * (kind == "fake")
        volumes.setdefault(name, host_volume(name, origin, kind, change))
    return volumes
