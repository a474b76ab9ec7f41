"""A plan: a scenario with versions and an order filled in."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

from mountproof.scenario.model import Scenario
from mountproof.scenario.ranges import Order, Running
from mountproof.scenario.steps import AnyStep
from mountproof.scenario.steps.nodes import Downgrade, Upgrade
from mountproof.scenario.steps.requests import Cli
from mountproof.scenario.vocabulary import role_of

Shape = Literal["single", "upgrade", "skewed"]
"""A plan has one build throughout, upgrades from the first build to the last, or gives each role its own build."""

GATE = "mountproof-sweep"
"""The gate at which a sweep holds the call of a point."""


class Stored(BaseModel):
    """The base of every model that is stored in a file. Keys that a later release adds are ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True)


class PlannedStep(Stored):
    number: int | None
    """Steps are numbered from 1. A step that its `when` or `unless` drops has no number."""
    phase: Literal["steps", "upgrade", "mixed", "upgraded", "teardown", "recovery"]
    step: AnyStep
    hop: int = 0
    """The step belongs to the upgrade from the build with this index to the next build."""
    build: int | None = None
    """The index of the build that an agent moves to, or that a `cli` step runs."""
    leader_last: bool = False
    """The runner chooses which server this step upgrades, since the plan can't know the leader."""


class Point(Stored):
    """The moment at which a case of a sweep begins its upgrade."""

    name: str
    """Tells the point from the scenario's other points, in the name of a folder."""
    text: str
    step: int
    """The number, in the case's own plan, of the step that the point follows or that makes the call."""
    rpc: str | None = None
    """The call that is held, or None for a point between two steps."""
    after: bool = False
    """Whether the held call has taken effect, so that only its answer is lost."""


class Plan(Stored):
    scenario: Scenario
    shape: Shape
    versions: tuple[str, ...]
    """The versions from old to new or, in a skewed plan, the server's version and then the client's."""
    cli_versions: tuple[str, ...] = ()
    """The builds that `cli` steps or upgrades by hand name. They are numbered on from those in `versions`."""
    order: Order | None = None
    listing: tuple[PlannedStep, ...] = ()
    """Every step, with the dropped ones where they stood."""
    point: Point | None = None
    """Set if a sweep made the scenario."""
    has_plugin: bool = True
    """Whether the cluster runs a CSI plugin."""

    def with_plugin(self) -> "Plan":
        """For a case whose steps are not all known yet."""
        return self.model_copy(update={"has_plugin": True})

    @property
    def steps(self) -> list[PlannedStep]:
        return [planned for planned in self.listing if planned.number is not None]

    @property
    def first_builds(self) -> dict[str, int]:
        skewed = self.shape == "skewed"
        return {node: int(skewed and role_of(node) == "client") for node in self.scenario.cluster.nodes}

    def version(self, build: int) -> str:
        return (self.versions + self.cli_versions)[build]

    def running(self, builds: Mapping[str, int], planned: PlannedStep | None = None) -> Running:
        """The versions at a step, given the build of each node."""
        cli = planned.build if planned and isinstance(planned.step, Cli) else None
        return Running(
            clients=tuple(self.version(build) for node, build in builds.items() if role_of(node) == "client"),
            servers=tuple(self.version(build) for node, build in builds.items() if role_of(node) == "server"),
            hop=None if self.shape == "skewed" else (self.versions[0], self.versions[-1]),
            order=self.order,
            cli=None if cli is None else self.version(cli),
            acl=self.scenario.cluster.acl,
        )

    def describe(self, planned: PlannedStep) -> str:
        if isinstance(planned.step, Upgrade | Downgrade) and planned.build is not None:
            node = "the next server, the leader last," if planned.leader_last else planned.step.node
            return f"{planned.step.key} {node} to {self.version(planned.build)}"
        return " ".join(planned.step.describe().split())

    def describe_versions(self) -> str:
        if self.shape == "upgrade":
            return " → ".join(self.versions) + (f", {self.order}" if self.order else "")
        return f"server {self.versions[0]}, client {self.versions[-1]}"
