"""The flags that several commands share, and what they mean."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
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
    """Combine several option decorators into one."""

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
    help="Upgrade the nodes in this order. Repeatable.  [default: client-first and server-first]",
)
version_options = together(
    click.option("--from", "old", metavar="OLD", help="Upgrade from this build."),
    click.option("--via", metavar="BUILD", multiple=True, help="Upgrade through this build on the way. Repeatable."),
    click.option("--to", "new", metavar="NEW", help="Upgrade to this build."),
    order_option,
    click.option("--nomad", metavar="BUILD", multiple=True, help="Use this one build throughout. Repeatable."),
    click.option("--server", metavar="BUILD", help="Run the servers on this build. Give --client too."),
    click.option("--client", metavar="BUILD", help="Run the clients on this build. Give --server too."),
)
source_option = click.option(
    "--source",
    type=click.Choice(["auto", "conda-forge", "hashicorp"]),
    default="auto",
    show_default=True,
    help="Download releases from this source.",
)
backend_option = click.option(
    "--backend",
    type=click.Choice(["auto", *BACKENDS]),
    default="auto",
    show_default=True,
    help="Make the hosts with this backend.",
)
tag_option = click.option(
    "--tag", "tags", metavar="TAG", multiple=True, help="Take only the scenarios with this tag. Repeatable."
)
profile_option = click.option(
    "--profile", type=FILE, help="Apply this file's cluster shape and CSI driver to every scenario."
)
out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the results into this folder.  [default: a new folder under mountproof-results/]",
)
exit_status_options = together(
    click.option(
        "--fail-on",
        type=click.Choice(VERDICTS),
        metavar="VERDICT",
        multiple=True,
        help="Also exit with 1 if a case gets this verdict. Repeatable.",
    ),
    click.option(
        "--strict",
        is_flag=True,
        help="Also exit with 1 if a case left something unjudged, such as a fault that was never hit.",
    ),
)
teardown_option = click.option(
    "--teardown", is_flag=True, help="End each scenario by stopping its jobs, and judge that nothing is left."
)
acl_option = click.option("--acl", is_flag=True, help="Turn on ACLs in every cluster.")
coverage_option = click.option(
    "--coverage", is_flag=True, help="Collect the counters of a binary that was built with Go's -cover, in coverage.d."
)
fail_fast_option = click.option("--fail-fast", is_flag=True, help="Stop at the first failure, and run no further case.")
expect_fixed_option = click.option(
    "--expect-fixed",
    metavar="ID",
    multiple=True,
    help="Treat this known bug as fixed, so that a case which still shows it fails. Repeatable.",
)
sweep_option = click.option(
    "--sweep",
    "sweeps",
    type=click.Choice(["steps", "calls"]),
    multiple=True,
    help="Upgrade between each two steps of a plain scenario, or during each of its calls. Repeatable.",
)
recover_option = click.option(
    "--recover", is_flag=True, help="Where a claim, mount or attachment gets stuck, find the mildest remedy that works."
)
failed_option = click.option(
    "--failed",
    is_flag=True,
    help="In the results in --out, or else the latest, run again only the cases that did not pass.",
)
shard_option = click.option(
    "--shard",
    metavar="I/N",
    callback=_shard,
    help="Split the cases into N even parts, and run only part I. `mountproof report` merges the results.",
)
machine_options = together(
    backend_option,
    click.option("--inventory", type=FILE, help="Read the machines for --backend ssh from this file."),
    click.option("--image", metavar="IMAGE", help="Build the hosts' image on this base image, for --backend docker."),
    source_option,
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(min=1),
        metavar="N",
        help="Run this many cases at once.  [default: as many as fit the cores and memory]",
    ),
    click.option(
        "--log-level",
        type=click.Choice(["trace", "debug", "info", "warn", "error"], case_sensitive=False),
        default="debug",
        show_default=True,
        help="Set the log level of the Nomad agents.",
    ),
    click.option(
        "--time-scale",
        type=click.FloatRange(min=1, max=1000),
        default=1.0,
        callback=_finite,
        metavar="X",
        help="Multiply every deadline by X, for a slow machine.",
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
        upgrade = self.old is not None or self.new is not None or bool(self.via)
        skewed = self.server is not None or self.client is not None
        if [upgrade, bool(self.nomad), skewed].count(True) != 1:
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


@cache
def warn(line: str) -> None:
    """Print a warning once, however often its file is loaded."""
    from mountproof.report.text import printable

    click.echo(printable(line), err=True)


def load(
    arguments: Sequence[str], tags: Sequence[str] = (), profile: Path | None = None, *, with_site: bool = False
) -> "list[Loaded]":
    from mountproof.scenario.load import find_scenarios
    from mountproof.scenario.profile import load_profile

    scenarios = find_scenarios(arguments, tags, profile=profile, with_site=with_site)
    for warning in (warning for each in scenarios for warning in each.warnings):
        warn(warning)
    if profile is None:
        return scenarios
    site = load_profile(profile, warn)
    return [replace(each, scenario=site.over(each.scenario)) for each in scenarios]


def with_teardown(scenarios: "Sequence[Loaded]", teardown: bool) -> "list[Loaded]":
    return [replace(each, scenario=each.scenario.model_copy(update={"teardown": teardown})) for each in scenarios]


def with_acl(scenarios: "Sequence[Loaded]") -> "list[Loaded]":
    return [replace(each, scenario=each.scenario.with_acl()) for each in scenarios]
