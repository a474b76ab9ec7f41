"""`mountproof bisect`"""

from pathlib import Path
from typing import Any

import click

from mountproof.cli import options
from mountproof.cli.completion import scenario_names
from mountproof.errors import BadInput

_USUAL_WIDTH = 3
"""How many releases a round tries without --jobs. A machine could run a dozen, but each may need a download."""


@click.command("bisect", short_help="Name the release that brought a finding, or fixed it.")
@click.argument("scenario", shell_complete=scenario_names)
@click.option("--good", metavar="BUILD", required=True, help="Name a build that does not have the finding.")
@click.option(
    "--bad", metavar="BUILD", required=True, help="Name a build that has the finding. It may be older or newer."
)
@click.option("--from", "old", metavar="OLD", help="Upgrade from this build to each release that is tried.")
@click.option("--to", "new", metavar="NEW", help="Upgrade to this build from each release that is tried.")
@options.order_option
@options.profile_option
@options.machine_options
@options.out_option
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON, and everything else on stderr.")
def command(
    scenario: str,
    good: str,
    bad: str,
    old: str | None,
    new: str | None,
    orders: tuple[Any, ...],
    profile: Path | None,
    out: Path | None,
    as_json: bool,
    **flags: Any,
) -> int:
    """Find the two neighbouring releases between which a scenario's findings change.

    The answer also says whether the version of the server, the client or the CLI decides. The scenario's known_bugs
    are ignored. To search commits instead of releases, use `git bisect run` with `mountproof run --git-bisect`.

    \b
      mountproof bisect staging-collision --bad 1.3.14 --good 1.11.3
      mountproof bisect my-scenario.yaml --good 1.5.6 --bad ./bin/nomad --json

    The exit status is 0 for an answer, 3 if an error kept a release in the range from being judged, and 130 when
    interrupted. It is 2 for bad input, which includes two builds that don't differ and a finding that won't repeat.
    """
    from mountproof.cli.bisecting import BisectDisplay, run_bisection
    from mountproof.cli.session import MachineFlags, open_session
    from mountproof.plan.matrix import DEFAULT_ORDERS
    from mountproof.report.folder import results_folder
    from mountproof.search.bisect.answer import releases_between
    from mountproof.search.bisect.bisection import Bisection
    from mountproof.search.bisect.probes import Prober, bug_names
    from mountproof.versions import parse_version

    loaded, *others = options.load([scenario], profile=profile)
    if others:
        raise BadInput(f"{scenario} holds {len(others) + 1} scenarios, and bisect takes one")
    if old and new:
        raise click.UsageError("give --from or --to, not both: the other end of the upgrade is the one that varies")
    if (old or new) and not (loaded.scenario.is_upgrade or loaded.scenario.orders_itself):
        raise BadInput(f"{loaded.scenario.name} upgrades nothing, so --from and --to have no meaning for it")
    machine, display = options.take(MachineFlags, flags), BisectDisplay(as_json=as_json)
    with open_session(machine, bug_names(loaded), display=display) as session:
        with_it, without = session.build(bad), session.build(good)
        if parse_version(with_it.version) == parse_version(without.version):
            raise BadInput(
                f"--good and --bad both count as {parse_version(without.version)}, so no release lies between them. "
                "For commits, use `git bisect run` with `mountproof run --git-bisect`"
            )
        prober = Prober(
            loaded,
            {build.version: build for build in (with_it, without)},
            session.build,
            [*(["--profile", str(profile)] if profile else []), *machine.again()],
            orders=tuple(dict.fromkeys(orders)) or DEFAULT_ORDERS,
            old=session.target(old) if old else None,
            new=session.target(new) if new else None,
        )
        listed, source_errors = session.releases.list_releases()
        search = Bisection(releases_between(with_it.version, without.version, listed), prober.parts)
        width = max(session.jobs // prober.cases_each, 1)
        if not machine.jobs:
            width = min(width, _USUAL_WIDTH)
        with results_folder(out) as folder:
            answer = run_bisection(search, prober, source_errors, session, display, folder, width=width)
    return 3 if any(each.cause == "error" for each in answer.untested) else 0
