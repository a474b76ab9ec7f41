"""The moves that a walk can make. A move is a few steps after which the model knows the cluster's state for certain."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from mountproof.scenario.fields import short_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.owed.calls import certain_calls
from mountproof.scenario.owed.placement import volumes_of
from mountproof.scenario.vocabulary import PUBLISH, STAGE, UNPUBLISH, UNSTAGE

Raw = dict[str, Any]


@dataclass(frozen=True)
class Move:
    kind: str
    steps: tuple[Raw, ...]
    job: str | None = None
    """The job that the move is mainly about."""
    clients: tuple[str, ...] = ()
    """The clients whose mounts must survive the move."""
    upgrades: str | None = None
    """The node that the move upgrades."""


@dataclass
class WalkState:
    """The state of the cluster after the moves that a walk has made so far."""

    scenario: Scenario
    intent: Intent
    same_build: bool
    not_upgraded: list[str]
    last: str = ""
    """The kind of the previous move."""
    lived_through: dict[str, str] = field(default_factory=dict)
    """For each running job, the kind of the last move that its mounts had to survive."""

    @property
    def clients(self) -> tuple[str, ...]:
        return tuple(self.scenario.cluster.names("client"))

    def node(self, job: str) -> str:
        return self.scenario.jobs[job].node or "client-1"

    def volumes(self, job: str) -> set[str]:
        return set(volumes_of(job, 1, self.scenario))

    def running_on(self, node: str) -> list[str]:
        return [job for job in self.intent.jobs if self.node(job) == node]

    def sharing(self, job: str) -> list[str]:
        """Return the other running jobs that use one of this job's volumes."""
        return [other for other in self.intent.jobs if other != job and self.volumes(other) & self.volumes(job)]

    def share_a_mount(self, jobs: Iterable[str]) -> bool:
        """Return whether two allocations of these jobs use the same volume on the same client."""
        uses = [
            (self.node(job), name)
            for job in jobs
            for name in self.volumes(job)
            for _ in range(self.intent.jobs.get(job, 0))
        ]
        return len(set(uses)) < len(uses)

    def next_action(self, job: str) -> str:
        return "stop" if job in self.intent.jobs else "run"

    def calls(self, job: str) -> list[str]:
        """Return the CSI calls that are certain to be made when the job is next run or stopped."""
        alone = not any(self.node(other) == self.node(job) for other in self.sharing(job))
        return certain_calls(self.scenario.plugin, is_start=self.next_action(job) == "run", is_alone=alone)


def _role(node: str) -> str:
    return node.partition("-")[0]


def _if_client(node: str) -> tuple[str, ...]:
    return (node,) if _role(node) == "client" else ()


def _with_delay(walk: WalkState, race: bool, *steps: Raw, mounting: bool = False) -> tuple[Raw, ...]:
    """If the steps start a race between allocations, slow one call down, so that the race always ends the same way."""
    staged, plain = (STAGE, PUBLISH) if mounting else (UNSTAGE, UNPUBLISH)
    rpc = staged if "staging" in walk.scenario.plugin.capabilities else plain
    return ({"fault": {"rpc": rpc, "delay": "2s"}}, *steps, {"heal": "all"}) if race else steps


def run_or_stop(walk: WalkState) -> Iterator[Move]:
    for job in walk.scenario.jobs:
        yield Move(
            walk.next_action(job),
            _with_delay(walk, walk.share_a_mount([job]), {walk.next_action(job): short_name(job)}),
            job,
        )


def _unscaled(walk: WalkState, jobs: Iterable[str]) -> list[str]:
    """Leave out the jobs that were scaled up, because their allocations race unless a delay goes with the stop."""
    return [job for job in jobs if not walk.share_a_mount([job])]


def upgrade(walk: WalkState) -> Iterator[Move]:
    for node in walk.not_upgraded:
        yield Move(f"upgrade {_role(node)}", (_upgrading(walk, node),), clients=_if_client(node), upgrades=node)


def _upgrading(walk: WalkState, node: str) -> Raw:
    return {"restart" if walk.same_build else "upgrade": node}


def _restart(walk: WalkState) -> Iterator[Move]:
    for node in walk.scenario.cluster.nodes:
        yield Move(f"restart {_role(node)}", ({"restart": node},), clients=_if_client(node))


def _crash(walk: WalkState) -> Iterator[Move]:
    """Kill an agent and start it again at once, because Nomad rightly gives up on a client that stays away for long."""
    for node in walk.scenario.cluster.nodes:
        kill, start = {"kill": node}, {"start": node}
        yield Move(f"crash {_role(node)}", (kill, start), clients=_if_client(node))
        for job in _unscaled(walk, walk.running_on(node)):
            stop = {"stop": short_name(job)}
            yield Move("stop during a crash", (kill, stop, start, _allocs({job: 0})), job, (node,))


def _reboot(walk: WalkState) -> Iterator[Move]:
    for node in walk.clients:
        if back := {job: walk.intent.jobs[job] for job in walk.running_on(node)}:
            steps = _with_delay(walk, walk.share_a_mount(back), {"reboot": node}, _allocs(back), mounting=True)
            yield Move("reboot", steps, clients=(node,))


def _drain(walk: WalkState) -> Iterator[Move]:
    """Drain or undrain a client.

    Its jobs can run nowhere else, so they are stopped, or Nomad would bring them back at an unknown time.
    """
    for node in walk.clients:
        if node in walk.intent.drained:
            yield Move("undrain", ({"undrain": node},))
        elif walk.running_on(node) and not walk.intent.drained:
            stops = [{"stop": short_name(job)} for job in walk.running_on(node)]
            for kind, options in (("drain", {}), ("drain but for the plugin", {"keep_plugin": True})):
                drain = _with_delay(walk, walk.share_a_mount(walk.running_on(node)), {"drain": node, **options})
                yield Move(kind, (*drain, *stops), clients=(node,))


def _plugin(walk: WalkState) -> Iterator[Move]:
    if not walk.intent.drained:
        yield Move("redeploy", ({"redeploy_plugin": "all"},), clients=walk.clients)
        yield from (Move("kill the plugin", ({"kill_plugin": node},), clients=(node,)) for node in walk.clients)


def _housekeeping(walk: WalkState) -> Iterator[Move]:
    yield Move("gc", ({"gc": "force"},), clients=walk.clients)
    for job in _unscaled(walk, walk.intent.jobs):
        yield Move("purge", ({"stop": short_name(job), "purge": True},), job)
    for volume in map(short_name, walk.scenario.volumes):
        yield Move("make again", ({"delete": volume}, {"create": volume}))


def _scale_or_restart(walk: WalkState) -> Iterator[Move]:
    for job, count in walk.intent.jobs.items():
        yield Move(f"scale from {count}", ({"scale": short_name(job), "count": 3 - count},), job)
        yield Move("restart_alloc", ({"restart_alloc": short_name(job)},), job, (walk.node(job),))
        yield Move("restart_job", _with_delay(walk, True, {"restart_job": short_name(job)}), job)


def _with_fault(walk: WalkState, **fault: Any) -> Iterator[Move]:
    for job in _unscaled(walk, walk.scenario.jobs):
        for rpc in walk.calls(job):
            # Nomad retries a failed unmount at once, in a race with its next call. The retry is made to lose the race.
            failing = rpc if "error" in fault else None
            wrong = {"rpc": rpc, **fault, **({"times": 2} if failing == UNSTAGE else {})}
            steps: tuple[Raw, ...] = ({"fault": wrong}, {walk.next_action(job): short_name(job)})
            steps = _with_delay(walk, True, *steps) if failing == UNPUBLISH else (*steps, {"heal": "all"})
            yield Move(f"{next(iter(fault))} in {rpc}", steps, job)


def _race(walk: WalkState) -> Iterator[Move]:
    """Hold one job's call while another job on the same volume starts or stops."""
    jobs = _unscaled(walk, walk.scenario.jobs)
    for job in jobs:
        for other in (each for each in jobs if each != job and walk.volumes(each) & walk.volumes(job)):
            after = {each: int(walk.next_action(each) == "run") for each in (job, other)}
            for rpc in walk.calls(job):
                steps: tuple[Raw, ...] = (
                    {"fault": {"rpc": rpc, "hold": "gate", "times": 1}},
                    {walk.next_action(job): short_name(job), "wait": False},
                    {"expect_held": "gate"},
                    {walk.next_action(other): short_name(other), "wait": False},
                    {"expect_held": "gate", "throughout": "2s"},
                    {"release": "gate"},
                    _allocs(after),
                )
                yield Move(f"{walk.next_action(other)} during {rpc}", steps, job)


def _upgrade_during_call(walk: WalkState) -> Iterator[Move]:
    """Hold one of a job's calls, before or after it takes effect, while its client or the server is upgraded."""
    for job in _unscaled(walk, walk.scenario.jobs):
        action, nodes = walk.next_action(job), [walk.node(job), *walk.scenario.cluster.names("server")]
        for node, rpc, after in product(nodes, walk.calls(job), (False, True)):
            if node in walk.not_upgraded:
                steps: tuple[Raw, ...] = (
                    {"fault": {"rpc": rpc, "hold": "gate", "times": 1, **({"after": True} if after else {})}},
                    {action: short_name(job), "wait": False},
                    {"expect_held": "gate"},
                    _upgrading(walk, node),
                    {"release": "gate"},
                    _allocs({job: int(action == "run")}),
                )
                kind = f"upgrade {_role(node)} {'after' if after else 'before'} {rpc}"
                yield Move(kind, steps, job, _if_client(node), upgrades=node)


def _allocs(counts: dict[str, int]) -> Raw:
    return {"expect_allocs": {short_name(job): count for job, count in counts.items()}}


THEMES: dict[str, Callable[[WalkState], Iterator[Move]]] = {
    "restarts": _restart,
    "crashes": _crash,
    "reboots": _reboot,
    "drains": _drain,
    "plugin restarts": _plugin,
    "housekeeping": _housekeeping,
    "reshaping": _scale_or_restart,
    "errors": lambda walk: _with_fault(walk, error="INTERNAL", times=1),
    "delays": lambda walk: _with_fault(walk, delay="2s"),
    "races": _race,
    "upgrades during calls": _upgrade_during_call,
}
"""Every walk runs jobs, stops jobs and upgrades nodes. It also makes the moves of two of these themes."""
