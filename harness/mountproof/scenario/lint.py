"""What is wrong with a scenario beyond its shape: names that are not defined, and steps out of order."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import get_args

from mountproof.plural import counted
from mountproof.scenario.document import Keys
from mountproof.scenario.fields import short_name, split_name, suggest
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.placement import host_volumes_of
from mountproof.scenario.ranges import Condition
from mountproof.scenario.references import LEADER, Mistakes, Reference, job_in
from mountproof.scenario.setup import Job, Volume
from mountproof.scenario.steps.base import Expectation, Step
from mountproof.scenario.steps.plugin import Fault, Heal, Release
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES, Access, HostAccess

_Conditions = tuple[Condition | None, Condition | None]
"""A step's `when` and `unless`."""

_OF_DYNAMIC = {"host", "nodes", "access", "other_access", "later", "parameters", "capacity"}
_KEYS: dict[str | None, set[str]] = {
    None: Volume.model_fields.keys() - {"nodes"},
    "static": {"host", "nodes", "access"},
    **dict.fromkeys(("mkdir", "fake", "registered"), _OF_DYNAMIC),
}
"""The keys that each kind of volume takes."""
_MOST = 50
"""Each problem costs a search for the nearest word, so lint stops after this many."""


def lint(scenario: Scenario) -> list[tuple[Keys, str]]:
    """Each problem, with the keys that lead to it."""
    problems = list(islice(chain(_definitions(scenario), _step_names(scenario), _known_bugs(scenario)), _MOST))
    return problems or list(islice(chain(_sequence(scenario), _holds(scenario)), _MOST))


def _definitions(scenario: Scenario) -> Mistakes:
    for name, job in scenario.jobs.items():
        if "[" in name or split_name(name)[1].startswith("mountproof-"):
            yield ("jobs", name), f"a job's ID can't have `[` or start with `mountproof-`, as `{name}` does"
        if job.node and (message := scenario.why_undefined("client", job.node)):
            yield ("jobs", name, "node"), message
        yield from ((("jobs", name, "volumes"), message) for message in scenario.undefined_volumes(name, job.count))
        yield from ((("jobs", name, key), message) for key, message in _ill_fitting_keys(job))
        if job.sticky and (job.per_alloc or not host_volumes_of(scenario, name)):
            yield ("jobs", name, "sticky"), "`sticky` goes with a host volume that is not `per_alloc`"
    for name, volume in scenario.volumes.items():
        yield from ((("volumes", name, key), message) for key, message in _ill_fitting_volume_keys(name, scenario))
        if volume.attachment == "block-device" and volume.mount_options:
            yield ("volumes", name, "mount_options"), "a block device takes no `mount_options`"
        if volume.shares and (message := _why_not_shared(name, volume.shares, scenario)):
            yield ("volumes", name, "shares"), f"shares: {message}"
    for node in scenario.plugin.topology:
        if message := scenario.why_undefined("client", node):
            yield ("plugin", "topology", node), message
    if (scenario.cluster.job_clients or 0) > scenario.cluster.clients:
        yield (
            ("cluster", "job_clients"),
            f"job_clients: the cluster has only {counted(scenario.cluster.clients, 'client')}",
        )
    if scenario.plugin.controllers > len(scenario.cluster.clients_for_jobs):
        yield ("plugin", "controllers"), "each controller needs a client of its own"


def _ill_fitting_volume_keys(name: str, scenario: Scenario) -> Iterator[tuple[str, str]]:
    volume = scenario.volumes[name]
    modes, kind = (get_args(HostAccess), "a host volume") if volume.host else (get_args(Access), "a CSI volume")
    for key, given in (("access", (volume.access,)), ("other_access", volume.other_access)):
        for mode in (each for each in given if each not in modes):
            yield key, f"{kind} has no mode `{mode}`; {suggest(mode, modes)}"
    for key in sorted(volume.model_dump(exclude_defaults=True).keys() - _KEYS[volume.host]):
        yield key, f"`{key}` does not go with {f'`host: {volume.host}`' if volume.host else kind}"
    yield from (("nodes", message) for node in volume.nodes if (message := scenario.why_undefined("client", node)))


def _ill_fitting_keys(job: Job) -> Iterator[tuple[str, str]]:
    """The keys that Nomad refuses for a job of this type."""
    for key in ("periodic", "parameterized", "keeps_running"):
        if getattr(job, key) and not job.may_complete:
            yield key, f"`{key}` goes with a batch or sysbatch job"
    if job.periodic and job.parameterized:
        yield "periodic", "a job is either `periodic` or `parameterized`"
    if job.update and job.may_complete:
        yield "update", f"a {job.type} job has no deployments"
    if job.type in SYSTEM_JOB_TYPES:
        if job.count > 1 or job.per_alloc:
            yield "type", f"a {job.type} job has one allocation on each client, so it takes no `count` or `per_alloc`"
        if job.update and job.update.canary:
            yield "update", "a system job has no canaries before Nomad 1.11; to try them, use a job `file`"
    if job.update and job.update.canary and job.per_alloc:
        yield "update", "Nomad refuses canaries for a job with `per_alloc` volumes"
    if job.update and job.update.auto_promote and not job.update.canary:
        yield "update", "`auto_promote` needs a `canary`"
    if job.disconnect and job.disconnect.lost_after and job.disconnect.stop_on_client_after:
        yield "disconnect", "Nomad takes either `lost_after` or `stop_on_client_after`"


def _why_not_shared(name: str, owner: str, scenario: Scenario) -> str | None:
    if undefined := scenario.why_undefined("volume", owner):
        return undefined
    if scenario.volumes[owner].host:
        return f"`{short_name(owner)}` is a host volume, and only CSI volumes share storage"
    if scenario.volumes[owner].shares:
        return f"`{short_name(owner)}` has no storage of its own; name the volume that has"
    if scenario.volumes[owner].later and not scenario.volumes[name].later:
        return f"`{short_name(owner)}` is made `later`, so this volume must be too"
    return None


def step_problems(scenario: Scenario, step: Step) -> Mistakes:
    """What is wrong with one step, wherever it stands."""
    for reference in step.references():
        if message := _why_undefined(reference, scenario):
            yield reference.keys, message
    yield from step.mistakes(scenario)


def _why_undefined(reference: Reference, scenario: Scenario) -> str | None:
    kind, name, _ = reference
    if kind in ("node", "client") and (job := job_in(name)):
        return scenario.why_undefined("job", job)
    return None if (kind, name) == ("node", LEADER) else scenario.why_undefined(kind, name)


def _step_names(scenario: Scenario) -> Mistakes:
    ids: set[str] = set()
    for phase, index, step in scenario.all_steps():
        yield from (((phase, index, *keys), message) for keys, message in step_problems(scenario, step))
        if step.id in ids:
            yield (phase, index, "id"), f"another step has the id `{step.id}`"
        if step.id:
            ids.add(step.id)


def _known_bugs(scenario: Scenario) -> Mistakes:
    ids = dict.fromkeys(step.id for _, _, step in scenario.all_steps() if step.id)
    for index, bug in enumerate(scenario.known_bugs):
        if bug.at and bug.at not in ids:
            yield ("known_bugs", index, "at"), f"no step has the id `{bug.at}`; {suggest(bug.at, ids)}"


def _sequence(scenario: Scenario) -> Mistakes:
    """Which conditional steps run depends on the versions, so what follows them is left for the planner to judge."""
    intent = Intent.initial(scenario)
    unsure: set[str] = set()
    for phase, index, step in scenario.all_steps():
        touched = {reference.name for reference in step.references()} or {str(step.value)}
        conditional = step.when or step.unless
        if not touched & unsure and not (conditional and unsure) and (message := step.why_impossible(intent, scenario)):
            yield (phase, index), f"{step.key}: {message}"
        if conditional and not isinstance(step, Expectation):
            unsure |= touched
        step.apply(intent, scenario)


def _holds(scenario: Scenario) -> Mistakes:
    """Find the holds that no later step is sure to release. The steps are read backwards, so that each is read once."""
    # These are the conditions of the later steps that open each gate. `heal: all` opens all, and is kept under None.
    conditions: dict[str | None, set[_Conditions]] = defaultdict(set)
    certain: set[str | None] = set()
    for phase, index, step in reversed(list(scenario.all_steps())):
        own = (step.when, step.unless)
        if isinstance(step, Release) or (isinstance(step, Heal) and step.heal == "all"):
            gate = step.release if isinstance(step, Release) else None
            conditions[gate].add(own)
            # Two steps with opposite conditions leave no way round them. A step with no condition is its own opposite.
            if None in own and own[::-1] in conditions[gate]:
                certain.add(gate)
        elif isinstance(step, Fault) and (hold := step.fault.hold):
            if certain & {hold, None} or own in conditions[hold] or own in conditions[None]:
                continue
            # The opposite of a `release` may also be a `heal: all`.
            fewer, more = sorted((conditions[hold], conditions[None]), key=len)
            if any(None in each and each[::-1] in more for each in fewer):
                certain.add(hold)
            else:
                yield (phase, index, "fault", "hold"), f"the hold is never released; add `release: {hold}`"
