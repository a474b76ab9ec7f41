"""What a set of jobs does with its volumes, as far as that decides which bugs can reach them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from mountproof.plan.model import Stored
from mountproof.scenario.bugs import Trait, catalogue_bugs
from mountproof.scenario.fields import parse_duration, requested_volume, split_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import HclNode, csi_blocks, outline
from mountproof.scenario.placement import host_volumes_of
from mountproof.scenario.profile import Profile
from mountproof.scenario.setup import Volume
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES, Capability, HostKind, access_mode

Need = Trait | Capability

TRAITS: dict[Need, str] = {
    "any": "a CSI volume",
    "shared": "a volume that several allocations share",
    "multi-node": "a volume that an allocation may mount while another is leaving it",
    "single-writer": "a single-writer volume",
    "single-reader": "a single-node volume for readers",
    "reader-and-writer": "a volume with both a reader and a writer",
    "several-volumes": "several volumes in one group",
    "per-alloc": "`per_alloc` volumes",
    "system": "a volume in a system or sysbatch job",
    "shutdown-delay": "a shutdown delay or a long kill timeout",
    "canary": "canaries",
    "mount-options": "`mount_options` in a `volume` block",
    "namesake": "one volume ID in two namespaces",
    "same-name": "one volume `name` in two namespaces",
    "secrets": "a volume with secrets or mount flags",
    "context": "a volume that may have a context",
    "topology": "a volume with a topology",
    "task": "a task",
    "sticky-disk": "a sticky ephemeral disk",
    "host-volume": "a host volume",
    "dynamic": "a dynamic host volume",
    "sticky": "a sticky request",
    "only-writer": "a `single-node-single-writer` request",
    "several-host-volumes": "several host volumes in one group",
    "host-per-alloc": "`per_alloc` host volumes",
    "host-to-task": "a mount with `host-to-task` propagation",
    "staging": "a driver that stages",
    "controller-publish": "a driver that attaches",
}
"""Each trait, as the words that follow "they have"."""

_OF_PLUGINS: tuple[Capability, ...] = ("staging", "controller-publish")
_DEFAULT_KILL_TIMEOUT = 5


class Use(Stored):
    """What one group of a job asks of one volume. The volumes of a `per_alloc` request count as one.

    Each group also has one use with no volume, which stands for its tasks and its ephemeral disk.
    """

    job: str
    volume: str
    access: str
    group: str = ""
    allocations: int = 1
    """How many of the group's allocations may have the volume at once on one client."""
    read_only: bool = False
    is_csi: bool = True
    traits: tuple[Trait, ...] = ()
    """The traits that can be told from the job alone."""


class VolumeFacts(Stored):
    name: str | None = None
    """The name that the driver is asked to give the volume."""
    traits: tuple[Trait, ...] = ()
    plugin: str = ""
    lacks: tuple[Capability, ...] = ()
    """The capabilities that its plugin does not have."""


class Workload(Stored):
    uses: tuple[Use, ...] = ()
    volumes: dict[str, VolumeFacts] = {}

    def with_traits(self) -> Iterator[tuple[Use, set[Need]]]:
        users, namespaces = defaultdict(list), defaultdict(set)
        for use in (each for each in self.uses if each.is_csi):
            users[use.volume].append(use)
        for volume in {*(name for name, each in self.volumes.items() if "host-volume" not in each.traits), *users}:
            for key in self._names(volume):
                namespaces[key].add(split_name(volume)[0])
        for use in self.uses:
            about = self.volumes.get(use.volume, VolumeFacts())
            if not use.is_csi:
                yield use, {*use.traits, *about.traits}
                continue
            mode = access_mode(use.access)
            together = users[use.volume] if mode.users > 1 else []
            facts: dict[Trait, bool] = {
                "any": True,
                "shared": sum(each.allocations for each in together) > 1,
                "multi-node": bool(together),
                "single-writer": mode.writers == 1 and not use.read_only,
                "single-reader": mode.users == 1 and not mode.writers,
                "reader-and-writer": len({each.read_only for each in together}) > 1,
                **{key[0]: len(namespaces[key]) > 1 for key in self._names(use.volume)},
            }
            yield (
                use,
                {*_held(facts), *use.traits, *about.traits, *(each for each in _OF_PLUGINS if each not in about.lacks)},
            )

    def under(self, profile: Profile) -> "Workload":
        """Give each volume's plugin the capabilities that the profile does."""
        volumes = {}
        for name, facts in self.volumes.items():
            able = profile.capabilities_of([facts.plugin])
            volumes[name] = facts.model_copy(update={"lacks": tuple(each for each in _OF_PLUGINS if each not in able)})
        return self.model_copy(update={"volumes": volumes})

    def _names(self, volume: str) -> Iterator[tuple[Trait, str]]:
        yield "namesake", split_name(volume)[1]
        if volume in self.volumes and (name := self.volumes[volume].name):
            yield "same-name", name


@dataclass(frozen=True)
class Reach:
    jobs: tuple[str, ...]
    volumes: tuple[str, ...]


def needs_of(bug: str) -> tuple[Need, ...]:
    """What a job must have for the bug to reach it. This is empty for a bug that reaches none, or is not known."""
    known = catalogue_bugs().get(bug)
    return (*known.reaches, *known.needs) if known else ()


def reach(uses: Collection[tuple[Use, set[Need]]], needed: Collection[Need]) -> Reach:
    """Return the jobs and volumes that have all the traits. With no trait there are none."""
    found = [use for use, traits in uses if needed and traits.issuperset(needed)]
    return Reach(
        tuple(dict.fromkeys(use.job for use in found)),
        tuple(dict.fromkeys(filter(None, (use.volume for use in found)))),
    )


def _held(facts: Mapping[Trait, object]) -> tuple[Trait, ...]:
    return tuple(trait for trait, holds in facts.items() if holds)


def without_index(volume: str) -> str:
    return volume.partition("[")[0]


def volume_facts(name: str | None, *, secrets: object, context: object, topology: object) -> VolumeFacts:
    return VolumeFacts(name=name, traits=_held({"secrets": secrets, "context": context, "topology": topology}))


def host_volume_facts(kind: HostKind) -> VolumeFacts:
    return VolumeFacts(traits=_held({"host-volume": True, "dynamic": kind != "static"}))


def _own_use(job: str, group: str, *, has_sticky_disk: object) -> Use:
    traits = _held({"task": True, "sticky-disk": has_sticky_disk})
    return Use(job=job, volume="", access="", group=group, is_csi=False, traits=traits)


def _host_traits(access: str, *, sticky: object, per_alloc: object, several: bool, follows: bool) -> tuple[Trait, ...]:
    """No other trait of a job bears on a host volume."""
    return _held(
        {
            "host-volume": True,
            "sticky": sticky,
            "only-writer": access == "single-node-single-writer",
            "several-host-volumes": several,
            "host-per-alloc": per_alloc,
            "host-to-task": follows,
        }
    )


def workload_of(scenario: Scenario) -> Workload:
    return Workload(
        uses=tuple(use for name in scenario.jobs for use in _uses(name, scenario)),
        volumes={
            without_index(name): _facts_of(volume).model_copy(update={"lacks": scenario.plugin.lacks})
            for name, volume in scenario.volumes.items()
        },
    )


def _facts_of(volume: Volume) -> VolumeFacts:
    if volume.host:
        return host_volume_facts(volume.host)
    blocks = {each.name for each in outline(volume.file.text or "").walk()} if volume.file else set()
    return volume_facts(
        volume.name,
        secrets=volume.secrets or (volume.mount_options and volume.mount_options.flags) or "mount_flags" in blocks,
        context=volume.context or volume.parameters or blocks & {"context", "parameters"},
        topology=volume.topology or "topology_request" in blocks,
    )


def _uses(name: str, scenario: Scenario) -> Iterator[Use]:
    job = scenario.jobs[name]
    if job.file:
        yield from uses_in(name, job.file.text or "")
        return
    canaries, on_host = job.update.canary if job.update else 0, host_volumes_of(scenario, name)
    yield _own_use(name, "", has_sticky_disk=job.disk)
    traits: dict[Trait, object] = {
        "several-volumes": len(job.volumes) - len(on_host) > 1,
        "per-alloc": job.per_alloc,
        "system": job.type in SYSTEM_JOB_TYPES,
        "shutdown-delay": job.shutdown_delay,
        "canary": canaries,
        "mount-options": job.mount_options,
    }
    for volume in (scenario.volume_of(name, source) for source in job.volumes.values()):
        access, follows = scenario.volumes[volume].access, job.propagation == "host-to-task"
        own = _host_traits(
            access, sticky=job.sticky, per_alloc=job.per_alloc, several=len(on_host) > 1, follows=follows
        )
        yield Use(
            job=name,
            volume=without_index(volume),
            access=access,
            is_csi=volume not in on_host,
            allocations=1 if job.per_alloc or job.type in SYSTEM_JOB_TYPES else job.count + canaries,
            read_only=job.read_only,
            traits=own if volume in on_host else _held(traits),
        )


def uses_in(name: str, text: str) -> Iterator[Use]:
    """Read a job file. A count that depends on a variable is taken to be more than one."""
    for job in outline(text).all("job"):
        for group in job.all("group"):
            updates = [*group.all("update"), *job.all("update")]
            has_canary = any(each.get("canary") not in (None, "0") for each in updates)
            count = 1 if not group.first("count") or group.get("count") in ("0", "1") else 2
            requests, disk = csi_blocks(group), group.first("ephemeral_disk") or HclNode()
            yield _own_use(
                name, "".join(group.labels), has_sticky_disk="true" in (disk.get("sticky"), disk.get("migrate"))
            )
            yield from _host_uses_in(name, group)
            is_apart = any(
                "distinct_hosts" in (each.name, each.value)
                for owner in (job, group)
                for block in owner.all("constraint")
                for each in block.entries
            )
            for request in requests:
                is_per_alloc = request.get("per_alloc") == "true"
                traits: dict[Trait, object] = {
                    "several-volumes": len(requests) > 1,
                    "per-alloc": is_per_alloc,
                    "system": job.get("type") in SYSTEM_JOB_TYPES,
                    "shutdown-delay": any(map(_slows_a_stop, group.walk())),
                    "canary": has_canary,
                    "mount-options": request.first("mount_options"),
                }
                yield Use(
                    job=name,
                    volume=without_index(requested_volume(name, request.get("source") or "".join(request.labels))),
                    access=request.get("access_mode") or "multi-node-multi-writer",
                    group="".join(group.labels),
                    allocations=1 if is_per_alloc or is_apart else count + has_canary,
                    read_only=request.get("read_only") == "true",
                    traits=_held(traits),
                )


def _host_uses_in(job: str, group: HclNode) -> Iterator[Use]:
    requests = [each for each in group.all("volume") if each.get("type") == "host"]
    followed = {each.get("volume") for each in group.walk() if each.get("propagation_mode") == "host-to-task"}
    for request in requests:
        label, access = "".join(request.labels), request.get("access_mode") or ""
        yield Use(
            job=job,
            volume=without_index(requested_volume(job, request.get("source") or label)),
            access=access,
            group="".join(group.labels),
            read_only=request.get("read_only") == "true",
            is_csi=False,
            traits=_host_traits(
                access,
                sticky=request.get("sticky") == "true",
                per_alloc=request.get("per_alloc") == "true",
                several=len(requests) > 1,
                follows=label in followed,
            ),
        )


def _slows_a_stop(entry: HclNode) -> bool:
    usual = {"shutdown_delay": 0, "kill_timeout": _DEFAULT_KILL_TIMEOUT}
    try:
        return entry.name in usual and parse_duration(entry.value) > usual[entry.name]
    except ValueError:
        return entry.value not in ("0", "0s")
