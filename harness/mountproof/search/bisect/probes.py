"""Turns a bisection's probes into cases, and the cases' results into the probes' results."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from mountproof.build import Build
from mountproof.errors import BadInput, MountproofError
from mountproof.plan.matrix import DEFAULT_ORDERS, Selection, Target, slots
from mountproof.results.case import CaseResult
from mountproof.runner.case import Case
from mountproof.runner.cases import make_cases, target_of
from mountproof.scenario.load import Loaded
from mountproof.scenario.ranges import Order
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.requests import Cli
from mountproof.search.bisect.bisection import Obstacle, Part, Probe, ProbeResult


@dataclass(frozen=True)
class Prober:
    loaded: Loaded
    ends: Mapping[str, Build]
    """The good and the bad build, by version. They need not be releases."""
    resolve: Callable[[str], Build]
    flags: Sequence[str]
    """The flags that the command to repeat a case needs, apart from its builds."""
    orders: tuple[Order, ...] = DEFAULT_ORDERS
    old: Target | None = None
    new: Target | None = None
    """`old` or `new` fixes that end of the upgrade to one build in every probe."""

    @property
    def parts(self) -> list[Part]:
        scenario = self.loaded.scenario
        if scenario.is_upgrade or scenario.orders_itself:
            return []
        return ["server", "client", "cli"] if any(map(_uses_an_agents_cli, scenario.steps)) else ["server", "client"]

    @property
    def cases_each(self) -> int:
        return len(self.orders) if self.loaded.scenario.is_upgrade else 1

    def cases(self, probe: Probe) -> list[Case] | ProbeResult:
        """Return the probe's cases, or its result if it can't run.

        A release that would be skipped is not downloaded.
        """
        scenario = self.loaded.scenario
        try:
            planned = list(slots(scenario, self._selection(probe, lambda version: Target(version, version, version))))
        except BadInput as error:  # The plan is invalid without the steps that these versions drop.
            return ProbeResult(obstacle="skip", reason=str(error))
        if all(slot.skip for slot in planned):
            return ProbeResult(obstacle="skip", reason=planned[0].skip or "")
        try:
            selection = self._selection(probe, lambda version: target_of(self._build(version)))
        except MountproofError as error:
            return ProbeResult(obstacle="unavailable", reason=_cause(error))
        if probe.swap and "cli" in self.parts:
            return [self._case_with_cli(probe.version("cli"), selection, good=probe.release, bad=probe.swap[1])]
        aside = [word for name in bug_names(self.loaded) for word in ("--expect-fixed", name)]
        cases = make_cases([self.loaded], selection, self.resolve, [*self.flags, *aside])
        suffix = "-again" if probe.attempt > 1 else ""
        return [replace(case, dir=case.dir + suffix) for case in cases if not case.skip]

    def _build(self, version: str) -> Build:
        return self.ends.get(version) or self.resolve(version)

    def _case_with_cli(self, cli: str, selection: Selection, *, good: str, bad: str) -> Case:
        """Pin the CLI's version.

        By default the CLI is the server's binary, so its bugs would be blamed on the server.
        """
        scenario = self.loaded.scenario
        steps = [
            step.model_copy(update={"version": cli}) if _uses_an_agents_cli(step) else step for step in scenario.steps
        ]
        pinned = replace(self.loaded, scenario=scenario.model_copy(update={"steps": tuple(steps)}))
        (case,) = make_cases([pinned], selection, self._build)
        # `run` has no flag for the CLI's build, so the command that repeats this case is a `bisect`.
        ends = ["--good", self._build(good).spec, "--bad", self._build(bad).spec]
        again = shlex.join(["mountproof", "bisect", self.loaded.argument, *ends, *self.flags])
        return replace(case, dir=f"{case.dir}-cli-{cli}", again=again)

    def _selection(self, probe: Probe, target: Callable[[str], Target]) -> Selection:
        if probe.swap:
            return Selection(skewed=(target(probe.version("server")), target(probe.version("client"))))
        release = target(probe.release)
        return Selection(paths=((self.old or release, self.new or release),), orders=self.orders)


def bug_names(loaded: Loaded) -> list[str]:
    """Return the IDs of the scenario's known bugs, all of which a bisection ignores."""
    return list(dict.fromkeys(bug.name for bug in loaded.scenario.known_bugs))


def probe_result_of(results: Sequence[CaseResult]) -> ProbeResult:
    findings = tuple(finding for result in results for finding in result.findings)
    for result in results:
        # A case has a reason whenever it did not run to its end, even if its verdict is `fail`.
        if result.reason:
            obstacle: Obstacle = "unsupported" if result.verdict == "unsupported" else "error"
            return ProbeResult(findings, obstacle, result.reason)
    return ProbeResult(findings)


def _cause(error: MountproofError) -> str:
    """Return the error's message without its list of available releases."""
    return " ".join(line for line in str(error).splitlines() if not line.startswith("Available"))


def _uses_an_agents_cli(step: Step) -> bool:
    """Return whether the step runs a CLI whose version follows that of an agent."""
    return isinstance(step, Cli) and step.version in (None, "old", "new")
