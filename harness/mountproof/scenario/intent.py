"""A pure model of the cluster as the steps so far have asked for it. Each step says how it changes the model."""

from collections.abc import Set
from dataclasses import dataclass, field

from mountproof.scenario.faults import Misbehaviour
from mountproof.scenario.setup import Setup
from mountproof.scenario.vocabulary import role_of


@dataclass
class Intent:
    """What the steps so far have asked for. Whether Nomad did it is for the checks to say."""

    volumes: set[str] = field(default_factory=set)
    capacities: dict[str, int] = field(default_factory=dict)
    """The size of each volume that was expanded."""
    withdrawn: set[str] = field(default_factory=set)
    """The capabilities that the plugin has given up."""
    submitted: set[str] = field(default_factory=set)
    jobs: dict[str, int] = field(default_factory=dict)
    """The jobs that were run and not stopped, with their counts."""
    blocked: set[str] = field(default_factory=set)
    """The jobs among those that were not expected to start."""
    revisions: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For each job, the versions that `deploy` steps made and that were not reverted. The first version is 0."""
    deploying: set[str] = field(default_factory=set)
    """The jobs whose latest deployment no step has seen to its end."""
    launched: set[str] = field(default_factory=set)
    """The periodic and parameterized jobs that have launched a job which no step has finished."""
    broken: set[int] = field(default_factory=set)
    """The versions whose tasks fail."""
    latest_revision: int = 0
    killed: set[str] = field(default_factory=set)
    lost: set[str] = field(default_factory=set)
    """The nodes among the killed ones whose hosts have lost their power too."""
    cut: set[str] = field(default_factory=set)
    drained: set[str] = field(default_factory=set)
    purged: set[str] = field(default_factory=set)
    kept: set[str] = field(default_factory=set)
    """The names under which requests have kept values."""
    unawaited: set[str] = field(default_factory=set)
    """The `id` of each step that did not wait."""
    saved: dict[str, "Intent"] = field(default_factory=dict)
    """By the name of each snapshot of the servers, what they had been asked for when it was saved."""
    _faults: dict[int, Misbehaviour] = field(default_factory=dict)
    """The faults in force, each by its place among all the faults that were set."""
    _faults_set: int = 0
    _holds: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The keys in `_faults` of the holds at each gate, so that a release need not search for them."""

    @classmethod
    def initial(cls, scenario: Setup) -> "Intent":
        return cls(volumes={name for name, volume in scenario.volumes.items() if not volume.later})

    @property
    def faults(self) -> list[Misbehaviour]:
        return list(self._faults.values())

    @property
    def gates(self) -> Set[str]:
        return self._holds.keys()

    def add_fault(self, fault: Misbehaviour) -> None:
        self._faults_set += 1
        self._faults[self._faults_set] = fault
        if fault.hold:
            self._holds[fault.hold] = (*self._holds.get(fault.hold, ()), self._faults_set)

    def release(self, gate: str) -> None:
        for key in self._holds.pop(gate, ()):
            del self._faults[key]

    def end_faults(self) -> None:
        self._faults, self._holds = {}, {}

    def revision_of(self, job: str) -> int:
        return (0, *self.revisions.get(job, ()))[-1]

    def add_revision(self, job: str, *, broken: bool) -> None:
        self.latest_revision += 1
        self.revisions[job] = (*self.revisions.get(job, ()), self.latest_revision)
        if broken:
            self.broken.add(self.latest_revision)

    def revert(self, job: str) -> None:
        self.revisions[job] = self.revisions.get(job, ())[:-1]

    def save(self, snapshot: str) -> None:
        self.saved[snapshot] = Intent()
        self.saved[snapshot]._copy_requests(self)

    def restore(self, snapshot: str) -> None:
        if snapshot in self.saved:
            self._copy_requests(self.saved[snapshot])

    def forget_requests(self, scenario: Setup) -> None:
        """The servers start afresh. Only what the clients' own configuration gives is left."""
        self._copy_requests(Intent(volumes={name for name in self.volumes if scenario.volumes[name].host == "static"}))

    def _copy_requests(self, other: "Intent") -> None:
        self.volumes, self.jobs, self.blocked = set(other.volumes), dict(other.jobs), set(other.blocked)
        self.capacities = dict(other.capacities)
        self.drained, self.purged, self.revisions = set(other.drained), set(other.purged), dict(other.revisions)

    def reachable(self, node: str) -> bool:
        return node not in self.killed and node not in self.cut

    def has_quorum(self, scenario: Setup) -> bool:
        away = sum(role_of(node) == "server" for node in self.killed | self.cut)
        return 2 * away < scenario.cluster.servers

    def eligible_clients(self, scenario: Setup) -> list[str]:
        return [node for node in scenario.cluster.names("client") if self.reachable(node) and node not in self.drained]
