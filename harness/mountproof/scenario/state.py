"""A pure model of the cluster, which says whether a step makes sense where it stands."""

import math
from dataclasses import dataclass, field

from mountproof.scenario.fields import short_name, suggest
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps import expectations, jobs, nodes, plugin, volumes
from mountproof.scenario.steps.base import Step
from mountproof.scenario.vocabulary import Access

_ROOM: dict[Access, tuple[float, float]] = {
    "single-node-writer": (1, 1),
    "single-node-reader-only": (1, 0),
    "multi-node-reader-only": (math.inf, 0),
    "multi-node-single-writer": (math.inf, 1),
    "multi-node-multi-writer": (math.inf, math.inf),
}
"""How many allocations may have a volume at once, and how many of them may write."""


def _volumes(job: str, count: int, scenario: Scenario) -> list[str]:
    """Once for each allocation."""
    sources = scenario.jobs[job].volumes.values()
    return [scenario.volume_of(job, source, index) for source in sources for index in range(count)]


@dataclass
class Intent:
    """What the steps so far have asked for. Whether Nomad did it is for the checks to say."""

    volumes: set[str] = field(default_factory=set)
    submitted: set[str] = field(default_factory=set)
    jobs: dict[str, int] = field(default_factory=dict)
    """Those that were run and not stopped, with their counts."""
    blocked: set[str] = field(default_factory=set)
    """Of those, the ones that were not expected to start."""
    killed: set[str] = field(default_factory=set)
    cut: set[str] = field(default_factory=set)
    drained: set[str] = field(default_factory=set)
    purged: set[str] = field(default_factory=set)
    faults: list[plugin.Misbehaviour] = field(default_factory=list)

    @classmethod
    def initial(cls, scenario: Scenario) -> "Intent":
        return cls(volumes={name for name, volume in scenario.volumes.items() if not volume.later})

    @property
    def gates(self) -> set[str]:
        return {fault.hold for fault in self.faults if fault.hold}

    def reachable(self, node: str) -> bool:
        return node not in self.killed and node not in self.cut

    def has_quorum(self, scenario: Scenario) -> bool:
        return 2 * sum(map(self.reachable, scenario.cluster.names("server"))) > scenario.cluster.servers

    def objection(self, step: Step, scenario: Scenario) -> str | None:
        """Why the step can't be taken now, if it can't."""
        match step:
            case jobs.Stop() if step.job not in self.submitted:
                return f"`{short_name(step.job)}` has not been run"
            case jobs.Scale() | jobs.RestartJob() | jobs.RestartAlloc() if step.job not in self.jobs:
                return f"`{short_name(step.job)}` is not running"
            case nodes.Start() if step.node not in self.killed:
                return f"{step.node} is running; `start` follows `kill`"
            case nodes.Kill() | nodes.Restart() if step.node in self.killed:
                return f"{step.node} was killed; `start` it first"
            case nodes.Undrain() if step.node not in self.drained:
                return f"{step.node} is not drained"
            case nodes.PurgeNode() if self.reachable(step.node):
                return f"{step.node} would register again at once; `kill` or `cut` it first"
            case plugin.Heal() if step.heal != "all" and step.heal not in self.cut:
                return f"{step.heal} is not cut off"
            case plugin.Release() | expectations.ExpectHeld() if step.value not in self.gates:
                return f"no call is held at `{step.value}` here; {suggest(step.value, sorted(self.gates))}"
            case plugin.Fault() if step.fault.rpc == "CreateVolume":
                pass
            case plugin.Fault() if step.fault.volume and step.fault.volume not in self.volumes:
                return f"`{short_name(step.fault.volume)}` does not exist yet, so a fault can't be narrowed to it"
            case plugin.RedeployPlugin(redeploy_plugin="controller") if scenario.plugin.layout != "split":
                return "only `plugin: {layout: split}` has a controller job"
            case volumes.Create() | volumes.Register():
                pass
            case volumes.VolumeAction(expect="accepted") if step.volume not in self.volumes:
                return f"`{short_name(step.volume)}` does not exist here; `create` it first"
        asks_a_server = jobs.JobAction | volumes.VolumeAction | nodes.Drain | nodes.Undrain | nodes.PurgeNode
        needs_leader = isinstance(step, asks_a_server | nodes.CollectGarbage | plugin.RedeployPlugin)
        if needs_leader and not self.has_quorum(scenario):
            return "too many servers are killed or cut off for there to be a leader"
        return None

    def doubt(self, step: Step, scenario: Scenario) -> str | None:
        """Why a faultless Nomad might not give the step what it expects. An author may know better; a search can't."""
        match step:
            case jobs.Run(expect="blocked") if not self._obstacle(step.job, scenario.jobs[step.job].count, scenario):
                return "nothing blocks the job"
            case jobs.Run(expect="running"):
                return self._obstacle(step.job, scenario.jobs[step.job].count, scenario)
            case jobs.Scale():
                return self._obstacle(step.job, step.count, scenario)
            case jobs.RestartJob() | jobs.RestartAlloc():
                return self._obstacle(step.job, self.jobs[step.job], scenario)
            case volumes.Delete(expect="accepted") if self.users(step.volume, scenario):
                return "the volume is in use"
            case volumes.VolumeAction(expect="accepted") if not self._open_clients(scenario):
                return "no client runs the plugin"
            case expectations.ExpectAllocs():
                if any(self.jobs.get(job, 0) != count for job, count in step.expect_allocs.items()):
                    return "no step asked for that many allocations"
            case expectations.ExpectClaims():
                if any(len(self.users(name, scenario)) != count for name, count in step.expect_claims.items()):
                    return "no step asked for that many claims"
        return None

    def users(self, volume: str, scenario: Scenario) -> list[str]:
        """The job of each allocation that should have the volume."""
        return [
            job
            for job, count in self.jobs.items()
            if job not in self.blocked
            for each in _volumes(job, count, scenario)
            if each == volume
        ]

    def _open_clients(self, scenario: Scenario) -> list[str]:
        return [node for node in scenario.cluster.names("client") if self.reachable(node) and node not in self.drained]

    def _obstacle(self, job: str, count: int, scenario: Scenario) -> str | None:
        """What keeps this many allocations of a job from running."""
        clients, wanted = self._open_clients(scenario), _volumes(job, count, scenario)
        if not clients or scenario.jobs[job].node not in (None, *clients):
            return "the job has no client to run on"
        for volume in wanted:
            if volume not in self.volumes:
                return "a volume of the job does not exist"
            users = [each for each in self.users(volume, scenario) if each != job] + [job] * wanted.count(volume)
            writers = sum(not scenario.jobs[each].read_only for each in users)
            most_users, most_writers = _ROOM[scenario.volumes[volume].access]
            if len(users) > most_users or writers > most_writers:
                return "a volume of the job has no claim left"
        return None

    def take(self, step: Step, scenario: Scenario) -> None:
        match step:
            case jobs.Run():
                self.submitted.add(step.job)
                self.jobs[step.job] = scenario.jobs[step.job].count
                (self.blocked.discard if step.expect == "running" else self.blocked.add)(step.job)
            case jobs.Stop():
                self.jobs.pop(step.job, None)
                self.blocked.discard(step.job)
            case jobs.Scale():
                self.jobs[step.job] = step.count
            case nodes.Kill():
                self.killed.add(step.node)
            case nodes.Start() | nodes.Upgrade() | nodes.Downgrade() | nodes.Reboot():
                self.killed.discard(step.node)
            case nodes.Cut():
                self.cut.add(step.node)
            case nodes.Drain():
                self.drained.add(step.node)
            case nodes.Undrain():
                self.drained.discard(step.node)
            case nodes.PurgeNode():
                self.purged.add(step.node)
                self.drained.discard(step.node)
            case plugin.Fault():
                self.faults.append(step.fault)
            case plugin.Release():
                self.faults = [fault for fault in self.faults if fault.hold != step.release]
            case plugin.Heal(heal="all"):
                self.faults, self.cut = [], set()
            case plugin.Heal():
                self.cut.discard(step.heal)
            case volumes.Create(expect="accepted") | volumes.Register(expect="accepted"):
                self.volumes.add(step.volume)
            case volumes.Delete(expect="accepted"):
                self.volumes.discard(step.volume)
        self.purged = {node for node in self.purged if not self.reachable(node)}
