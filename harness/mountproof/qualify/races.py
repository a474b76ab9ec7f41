"""Forces each race that a scenario's jobs could meet, so that no answer depends on whether one came by luck."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mountproof.bugs.catalogue import release_has
from mountproof.plan.workload import Use, needs_of, workload_of
from mountproof.qualify.variants import variant
from mountproof.scenario.bugs import Race, catalogue_bugs
from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.fields import short_name
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import Loaded
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import outline
from mountproof.scenario.own_files import with_files
from mountproof.scenario.setup import Job, OwnFile, Volume
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.deployments import Deploy
from mountproof.scenario.steps.expectations import (
    ExpectAllocs,
    ExpectCalls,
    ExpectClaims,
    ExpectDone,
    ExpectedCalls,
    ExpectHeld,
)
from mountproof.scenario.steps.jobs import Run, Scale, Stop
from mountproof.scenario.steps.nodes import CollectGarbage
from mountproof.scenario.steps.plugin import Fault, Release
from mountproof.scenario.steps.volumes import Create
from mountproof.scenario.vocabulary import ATTACH, PUBLISH, UNPUBLISH, UNSTAGE, Rpc, access_mode

_SLOW = {"shutdown_delay": '"8s"', "kill_timeout": '"30s"'}
"""A stop lasts long enough for the steps that must come during it."""
_QUICK = {"shutdown_delay": '"0s"', "kill_timeout": '"5s"'}
_TIME_TO_START = 5
"""Seconds for a new allocation to get as far as it can. A sound Nomad holds it back, so no event marks that."""
_OTHER_VOLUME = "default/mountproof-other"


class _Forced(NamedTuple):
    jobs: dict[str, Job]
    steps: list[Step]
    volumes: Mapping[str, Volume] = {}
    """The volumes that it adds."""


def _admits_two(use: Use) -> bool:
    mode = access_mode(use.access)
    return mode.admits(0, 2) if use.read_only else mode.admits(2)


class _Cast:
    """The use of a volume that a race is forced on, and another job's use of that volume."""

    def __init__(self, scenario: Scenario, use: Use, others: Sequence[Use]) -> None:
        self.scenario, self.use, self.job = scenario, use, use.job
        self.volume = use.volume if use.volume in scenario.volumes else f"{use.volume}[0]"
        self.neighbour = next((each for each in others if each.volume == use.volume and each.job != use.job), None)

    @property
    def can_be_doubled(self) -> bool:
        """Whether two allocations of the group can have the volume on one client."""
        file = self.scenario.jobs[self.job].file
        is_apart = "system" in self.use.traits or bool(file and "distinct_hosts" in file.contents())
        return not is_apart and _admits_two(self.use)

    def hold(self, rpc: Rpc, gate: str, times: int | None = None, skip: int = 0) -> Step:
        return Fault(fault=Misbehaviour(rpc=rpc, volume=self.volume, hold=gate, times=times, skip=skip))

    def shaped(self, use: Use, stop: dict[str, str], count: int = 1) -> dict[str, Job]:
        """The job with only these allocations, in the group of that use, and with these times to stop.

        A periodic or parameterized job becomes the batch job that it launches.
        """
        job, declared = use.job, self.scenario.jobs[use.job]
        if declared.file is None:
            keys = {"node": None, "count": count, "periodic": False, "parameterized": False}
            return {job: declared.model_copy(update=keys | {"shutdown_delay": 8 if stop is _SLOW else None})}
        text = declared.file.contents()
        (root,) = outline(text).all("job")
        edits = [(each.span, "meta") for each in root.entries if each.name in ("periodic", "parameterized")]
        for group in root.all("group"):
            number = count if use.group in group.labels else 0
            edits += [(each.value_span, str(number)) for each in group.all("count") if each.value]
            times = [(each.value_span, stop[each.name]) for each in group.walk() if each.name in stop and each.value]
            if not times and stop is _SLOW:  # Any real task takes some time to stop.
                ends = [each.value_span[1] for task in group.all("task") for each in task.all("driver") if each.value]
                times = [((end, end), f"\n      kill_timeout = {stop['kill_timeout']}") for end in ends]
            edits += times
        for (start, end), value in sorted(edits, reverse=True):
            text = text[:start] + value + text[end:]
        return {job: Job(file=OwnFile(path=declared.file.path, text=text), keeps_running=declared.keeps_running)}


def _watched(step: Step, seconds: float) -> Step:
    return step.model_copy(update={"throughout": seconds})


def _delayed(rpc: Rpc, seconds: int) -> Step:
    return Fault.model_validate({"fault": {"rpc": rpc, "delay": f"{seconds}s"}})


def _start_during(rpc: Rpc, cast: _Cast, *faults: Step) -> list[Step]:
    """The next allocation claims the volume while that call is held for the last one."""
    return [
        Run(run=cast.job),
        cast.hold(rpc, "leaving"),
        Stop(stop=cast.job, wait=False),
        ExpectHeld(expect_held="leaving"),
        *faults,
        Deploy(deploy=cast.job, wait=False, id="next"),
        _watched(ExpectHeld(expect_held="leaving"), _TIME_TO_START),
    ]


def _start_during_unstage(cast: _Cast) -> _Forced:
    steps = [*_start_during(UNSTAGE, cast), Release(release="leaving"), ExpectDone(expect_done="next")]
    return _Forced(cast.shaped(cast.use, _QUICK), steps)


def _start_during_unpublish(cast: _Cast) -> _Forced:
    steps = _start_during(UNPUBLISH, cast, cast.hold(PUBLISH, "starting"))
    steps += [Release(release="leaving"), _watched(ExpectHeld(expect_held="starting"), 2), Release(release="starting")]
    return _Forced(cast.shaped(cast.use, _QUICK), [*steps, ExpectDone(expect_done="next")])


def _start_during_release(cast: _Cast) -> _Forced:
    """A change to any volume makes the leader release the last claim beside the client. The next comes meanwhile."""
    attached = ExpectedCalls(rpc=ATTACH, volume=cast.volume, code="OK", at_least=2)
    steps = [
        Run(run=cast.job),
        cast.hold(UNPUBLISH, "client", times=1),
        cast.hold(UNPUBLISH, "leader", skip=1),
        Stop(stop=cast.job),
        Create(create=_OTHER_VOLUME),
        _watched(ExpectHeld(expect_held="client"), 3),
        Release(release="client"),
        ExpectClaims(expect_claims={cast.volume: 0}),
        Deploy(deploy=cast.job, wait=False, id="next"),
        ExpectCalls(expect_calls=attached),
        Release(release="leader"),
        ExpectDone(expect_done="next"),
    ]
    return _Forced(cast.shaped(cast.use, _QUICK), steps, {_OTHER_VOLUME: Volume(later=True)})


def _stop_during_shutdown(cast: _Cast) -> _Forced | None:
    """The first to leave is another job or, failing that, a second allocation of this one."""
    use, job, other = cast.use, cast.job, cast.neighbour
    if other:
        jobs = cast.shaped(other, _QUICK) | cast.shaped(use, _SLOW)
    elif cast.can_be_doubled:
        jobs = cast.shaped(use, _SLOW, count=2)
    else:
        return None
    steps = [
        *(Run(run=each) for each in jobs),
        cast.hold(UNPUBLISH, "leaving", times=1),
        Stop(stop=other.job, wait=False) if other else Scale(scale=job, group=use.group or None, count=1, wait=False),
        ExpectHeld(expect_held="leaving"),
        _delayed(UNPUBLISH, 2),  # An early unmount by the leader must not hide the detach.
        Stop(stop=job, wait=False),
        _watched(ExpectHeld(expect_held="leaving"), 1),
        Release(release="leaving"),
        ExpectAllocs(expect_allocs={job: 0}),
    ]
    return _Forced(jobs, steps)


def _gc_during_shutdown(cast: _Cast) -> _Forced:
    steps = [
        Run(run=cast.job),
        Stop(stop=cast.job, wait=False),
        _watched(ExpectClaims(expect_claims={cast.volume: 1}), 2),
        CollectGarbage(gc="force"),
        ExpectAllocs(expect_allocs={cast.job: 0}),
    ]
    return _Forced(cast.shaped(cast.use, _SLOW), steps)


_RECIPES: dict[Race, Callable[[_Cast], _Forced | None]] = {
    "start-during-unpublish": _start_during_unpublish,
    "start-during-unstage": _start_during_unstage,
    "start-during-release": _start_during_release,
    "stop-during-shutdown": _stop_during_shutdown,
    "gc-during-shutdown": _gc_during_shutdown,
}


def races_of(loaded: Loaded, versions: Collection[str]) -> Iterator[Loaded]:
    """A scenario for each race with a bug on one of these versions, with the job that is most open to it."""
    scenario = loaded.scenario
    uses = [each for each in workload_of(scenario).with_traits() if each[0].is_csi]
    # A gate must know whose call it holds, so a job must be left with one request for the volume.
    requests = Counter(_request_of(use) for use, _ in uses)
    uses = [each for each in uses if requests[_request_of(each[0])] == 1]
    uses.sort(key=lambda each: (not _admits_two(each[0]), "shutdown-delay" not in each[1]))
    for race, recipe in _RECIPES.items():
        bugs = [name for name, bug in catalogue_bugs().items() if bug.forced_by == race]
        bugs = [name for name in bugs if any(release_has(name, each) for each in versions)]
        exposed = [use for use, traits in uses if any(traits.issuperset(needs_of(name)) for name in bugs)]
        tries = (recipe(_Cast(scenario, use, [each for each, _ in uses])) for use in exposed)
        if forced := next(filter(None, tries), None):
            yield variant(loaded, _scenario(scenario, race, forced, bugs), race)


def _request_of(use: Use) -> tuple[str, ...]:
    """No group of a system job can be left out."""
    return use.job, use.volume, "" if "system" in use.traits else use.group


def _scenario(scenario: Scenario, race: Race, forced: _Forced, bugs: Sequence[str]) -> Scenario:
    """A race takes one client, and is no matter of how many servers there are."""
    update = {
        "description": f"The race {race}, forced on {' and '.join(map(short_name, forced.jobs))}.",
        "known_bugs": tuple(KnownBug.model_validate({"id": each, "sometimes": True}) for each in bugs),
        "cluster": scenario.cluster.model_copy(update={"servers": 1, "clients": 1, "job_clients": None}),
        "plugin": scenario.plugin.model_copy(update={"controllers": 1}),
        "volumes": {**scenario.volumes, **forced.volumes},
        "jobs": forced.jobs,
        "steps": tuple(forced.steps),
        "mixed": None,
        "upgraded": None,
        "one_at_a_time": True,
        "teardown": True,
    }
    return with_files(scenario.model_copy(update=update), Path()).scenario
