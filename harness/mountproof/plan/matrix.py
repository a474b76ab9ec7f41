"""Which cases a command line asks for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mountproof.plan.model import Plan, Shape
from mountproof.plan.planner import make_plan
from mountproof.scenario.model import Scenario
from mountproof.scenario.ranges import Order, Running
from mountproof.versions import Version, minors_apart, parse_version

DEFAULT_ORDERS: tuple[Order, ...] = ("client-first", "server-first")
SUPPORTED_SKEW = 2


@dataclass(frozen=True)
class Target:
    """A build, as far as planning needs to know it."""

    spec: str
    version: str
    identity: str
    """A value that is the same for two names of one binary."""


@dataclass(frozen=True)
class Selection:
    """The builds to try: upgrade paths, or one build for the servers and one for the clients."""

    paths: tuple[tuple[Target, ...], ...] = ()
    skewed: tuple[Target, Target] | None = None
    orders: tuple[Order, ...] = DEFAULT_ORDERS
    mixed: tuple[tuple[Target, Target], ...] = ()
    """Beside the paths, the builds for servers and clients on which each scenario with no upgrade also runs."""


@dataclass(frozen=True)
class Slot:
    """One case, before its binaries are at hand."""

    plan: Plan
    targets: tuple[Target, ...]
    skip: str | None = None

    def flags(self) -> list[str]:
        """The version flags that ask for this case again."""
        specs = [target.spec for target in self.targets]
        order = ["--order", self.plan.order] if self.plan.order else []
        if self.plan.shape == "skewed":
            return ["--server", specs[0], "--client", specs[1]]
        if len(set(specs)) == 1 and len(specs) <= 2:
            return ["--nomad", specs[0], *order]
        via = [word for spec in specs[1:-1] for word in ("--via", spec)]
        return ["--from", specs[0], *via, "--to", specs[-1], *order]


def slots(scenario: Scenario, selection: Selection) -> Iterator[Slot]:
    changes_builds = scenario.is_upgrade or scenario.orders_itself
    if selection.skewed:
        skip = "it upgrades, and --server and --client name no upgrade" if changes_builds else None
        yield _slot(scenario, "skewed", selection.skewed, None, skip)
    elif scenario.is_upgrade:
        for path in selection.paths:
            yield from (_slot(scenario, "upgrade", path, order) for order in selection.orders)
    elif changes_builds:
        yield from (_slot(scenario, "upgrade", (path[0], path[-1]), None) for path in selection.paths)
    else:
        distinct = {(target.identity, target.version): target for path in selection.paths for target in path}
        yield from (_slot(scenario, "single", (target,), None) for target in distinct.values())
        yield from (_slot(scenario, "skewed", pair, None) for pair in selection.mixed)


def _slot(
    scenario: Scenario, shape: Shape, targets: Sequence[Target], order: Order | None, skip: str | None = None
) -> Slot:
    versions = tuple(target.version for target in targets)
    skewed = shape == "skewed"
    every_build = Running(
        clients=versions[1:] if skewed else versions,
        servers=versions[:1] if skewed else versions,
        hop=None if skewed else (versions[0], versions[-1]),
        order=order,
        acl=scenario.cluster.acl,
    )
    if skip is None and scenario.requires and not scenario.requires.holds(every_build):
        skip = f"it requires {scenario.requires.describe()}"
    if skip:
        return Slot(Plan(scenario=scenario, shape=shape, versions=versions, order=order), tuple(targets), skip)
    plan = make_plan(scenario, shape, versions, order)
    own_steps = [planned for planned in plan.listing if planned.phase not in ("upgrade", "teardown")]
    if own_steps and all(planned.number is None for planned in own_steps):
        skip = "`when` and `unless` drop every one of its steps"
    return Slot(plan, tuple(targets), skip)


def within_skew(one: Version, other: Version) -> bool:
    return abs(one.major - other.major) <= 1 and minors_apart(one, other) <= SUPPORTED_SKEW


def skew_warnings(selection: Selection) -> list[str]:
    """A warning for each pair of versions that Nomad does not support. Those cases still run."""
    pairs = [selection.skewed] if selection.skewed else [pair for path in selection.paths for pair in pairwise(path)]
    found = (version_warnings(one.version, other.version, is_upgrade=not selection.skewed) for one, other in pairs)
    return list(dict.fromkeys(warning for each in found for warning in each))


def version_warnings(first: str, second: str, *, is_upgrade: bool = True) -> Iterator[str]:
    one, other = parse_version(first), parse_version(second)
    if not within_skew(one, other):
        yield (
            f"{first} and {second} are more than {SUPPORTED_SKEW} minor releases apart, "
            "which is beyond the skew that Nomad supports"
        )
    if is_upgrade and other < one:
        yield f"{first} to {second} is a downgrade, which Nomad does not support"
