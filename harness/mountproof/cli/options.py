"""The flags that several commands share, and what they mean."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mountproof.hosts import BACKENDS

if TYPE_CHECKING:
    from mountproof.plan.matrix import Selection, Target
    from mountproof.scenario.load import Loaded

F = TypeVar("F", bound=Callable[..., Any])

VERDICTS = ("skip", "unsupported", "fail", "error", "unexpected-pass", "known-bug", "pass")
FILE = click.Path(dir_okay=False, path_type=Path)


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _finite(context: click.Context, parameter: click.Parameter, value: float) -> float:
    if not math.isfinite(value):
        raise click.BadParameter("must be a number")
    return value


def _shard(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"(\d{1,3})/(\d{1,3})", value.strip(), re.ASCII)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"{value!r} must be I/N, as in 2/4, with I from 1 to N and N under 1000")
    return int(match[1]), int(match[2])


order_option = click.option(
    "--order",
    "orders",
    type=click.Choice(["client-first", "server-first", "interleaved"]),
    multiple=True,
    help="Repeatable.  [default: client-first and server-first]",
)
version_options = together(
    click.option("--from", "old", metavar="OLD", help="The build to upgrade from."),
    click.option("--via", metavar="BUILD", multiple=True, help="A build on the way. Repeatable."),
    click.option("--to", "new", metavar="NEW", help="The build to upgrade to."),
    order_option,
    click.option("--nomad", metavar="BUILD", multiple=True, help="One build throughout. Repeatable."),
    click.option("--server", metavar="BUILD", help="The servers' build, with --client."),
    click.option("--client", metavar="BUILD", help="The clients' build, with --server."),
)
source_option = click.option(
    "--source",
    type=click.Choice(["auto", "conda-forge", "hashicorp"]),
    default="auto",
    show_default=True,
    help="Where releases come from.",
)
backend_option = click.option(
    "--backend", type=click.Choice(["auto", *BACKENDS]), default="auto", show_default=True, help="What makes the hosts."
)
tag_option = click.option(
    "--tag", "tags", metavar="TAG", multiple=True, help="Only scenarios with this tag. Repeatable."
)
profile_option = click.option(
    "--profile", type=FILE, help="A site's cluster shape and CSI driver, laid over every scenario."
)
out_option = click.option(
    "--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: a new folder under mountproof-results/]"
)
fail_on_option = click.option(
    "--fail-on", type=click.Choice(VERDICTS), metavar="VERDICT", multiple=True, help="Also exit 1 on this. Repeatable."
)
expect_fixed_option = click.option(
    "--expect-fixed", metavar="ID", multiple=True, help="Set this known_bugs entry aside. Repeatable."
)
shard_option = click.option(
    "--shard", metavar="I/N", callback=_shard, help="Run only part I of N even parts. `report` merges them."
)
machine_options = together(
    backend_option,
    click.option("--inventory", type=FILE, help="The machines, for --backend ssh."),
    click.option("--image", metavar="IMAGE", help="The base of the node image, for --backend docker."),
    source_option,
    click.option("--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Cases at once.  [default: what fits]"),
    click.option(
        "--log-level",
        type=click.Choice(["trace", "debug", "info", "warn", "error"], case_sensitive=False),
        default="debug",
        show_default=True,
        help="Of the agents.",
    ),
    click.option(
        "--time-scale",
        type=click.FloatRange(min=1, max=1000),
        default=1.0,
        callback=_finite,
        metavar="X",
        help="Multiply every deadline, for a slow machine.",
    ),
    click.option("--verbose", "-v", is_flag=True, help="Show each case's harness.log as it is written."),
)


@dataclass(frozen=True)
class VersionFlags:
    """The values of `version_options`."""

    old: str | None = None
    via: Sequence[str] = ()
    new: str | None = None
    orders: Sequence[Any] = ()
    nomad: Sequence[str] = ()
    server: str | None = None
    client: str | None = None

    def __post_init__(self) -> None:
        upgrade, skewed = (self.old, self.new) != (None, None) or self.via, (self.server, self.client) != (None, None)
        if sum(map(bool, (upgrade, self.nomad, skewed))) != 1:
            raise click.UsageError("name the builds in one way: --from and --to, or --nomad, or --server and --client")
        if upgrade and None in (self.old, self.new):
            raise click.UsageError("an upgrade needs both --from and --to")
        if skewed and (None in (self.server, self.client) or self.orders):
            raise click.UsageError("--server and --client go together, and without --order")

    def select(self, target: "Callable[[str], Target]") -> "Selection":
        from mountproof.plan.matrix import DEFAULT_ORDERS, Selection

        if self.server is not None and self.client is not None:
            return Selection(skewed=(target(self.server), target(self.client)))
        if self.old is not None and self.new is not None:
            paths = [tuple(map(target, (self.old, *self.via, self.new)))]
        else:
            distinct = {(each.identity, each.version): each for each in map(target, self.nomad)}
            paths = [(each, each) for each in distinct.values()]
        return Selection(paths=tuple(paths), orders=tuple(dict.fromkeys(self.orders)) or DEFAULT_ORDERS)


def take(kind: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Build a dataclass of flags from a command's options."""
    return kind(**{name: options[name] for name in kind.__annotations__})


def load(arguments: Sequence[str], tags: Sequence[str] = (), profile: Path | None = None) -> "list[Loaded]":
    from mountproof.scenario.load import Loaded, find_scenarios
    from mountproof.scenario.profile import load_profile

    scenarios = find_scenarios(arguments, tags)
    if profile is None:
        return scenarios
    site = load_profile(profile)
    return [Loaded(site.over(each.scenario), each.argument) for each in scenarios]
