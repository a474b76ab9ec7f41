"""Tells which of the catalogue's bugs some unexplained findings resemble."""

from collections.abc import Sequence
from functools import cache

from mountproof.checks.finding import Finding
from mountproof.checks.judge import Judge
from mountproof.history.views import MountSpec
from mountproof.plan.model import Stored
from mountproof.results.verdict import could_cause
from mountproof.scenario.bugs import bug_parts
from mountproof.scenario.causes import causes, causes_among, causes_of_jobs
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import find_scenarios
from mountproof.scenario.model import Scenario
from mountproof.scenario.rules import EXPECTED_PLUGIN
from mountproof.scenario.steps.jobs import RestartJob
from mountproof.scenario.steps.nodes import Drain
from mountproof.scenario.steps.requests import Request

_MOST = 3

_Known = tuple[Scenario, KnownBug]
"""A bug, and the scenario of the catalogue that lists it."""


class Resemblance(Stored):
    id: str
    url: str | None
    scenario: str
    """The catalogue's scenario that reproduces the bug."""
    entry: str
    """YAML to paste into the scenario that failed."""
    rules: tuple[str, ...] = ()
    """The rules of the findings that the bug would account for."""


@cache
def _catalogue() -> list[Scenario]:
    return [loaded.scenario for loaded in find_scenarios([])]


def _likeness(scenario: Scenario, source: Scenario, bug: KnownBug) -> float:
    ours, theirs = causes(scenario), causes(source, bug.at)
    return (len(ours & theirs) + 1) / (len(ours | theirs) + 1)


def _resemblance(source: Scenario, bug: KnownBug, findings: Sequence[Finding]) -> Resemblance:
    rules = tuple(dict.fromkeys(finding.full_rule for finding in findings))
    return Resemblance(id=bug.name, url=bug.url, scenario=source.name, entry=_entry(bug), rules=rules)


def match(scenario: Scenario, findings: Sequence[Finding], *, minimal: bool) -> Resemblance | None:
    """The bug that explains all these findings, and whose scenario does nothing that this one lacks.

    A minimal scenario needs everything that it does, so the bug's scenario must do all of that too. It is better to
    report a known bug as new than a new bug as known.
    """
    ours = causes(scenario)

    def fits(source: Scenario, bug: KnownBug) -> bool:
        theirs = causes(source, bug.at)
        # Every scenario has expectations, so without a cause in common they say nothing.
        telling = bool(theirs) or any(finding.check != "expectation" for finding in findings)
        alike = theirs == ours if minimal else theirs <= ours
        return telling and alike and all(could_cause(bug, finding) for finding in findings)

    fitting = [(source, bug) for source in _catalogue() for bug in source.known_bugs if fits(source, bug)]
    best = max(fitting, key=lambda pair: _likeness(scenario, *pair), default=None)
    return _resemblance(*best, findings) if best else None


def resemblances(judge: Judge, findings: Sequence[Finding]) -> list[Resemblance]:
    """The fewest bugs that would account for the findings, each followed by those that fit as well as it does.

    Failed expectations are too general to identify a bug, but for a plugin that is unhealthy after a bug's trigger.
    """
    left = [finding for finding in findings if finding.check != "expectation" or finding.rule is EXPECTED_PLUGIN]
    if not left:
        return []
    scenario = judge.state.scenario
    own = {bug.name for bug in scenario.known_bugs}
    candidates = [(each, bug) for each in _catalogue() for bug in each.known_bugs if bug.name not in own]
    candidates.sort(key=lambda known: _likeness(scenario, *known), reverse=True)
    seen = [_causes_before(finding, judge) for finding in left]

    def accounts_for(source: Scenario, bug: KnownBug) -> set[int]:
        needed = causes(source, bug.at)
        return {
            index
            for index, finding in enumerate(left)
            if could_cause(bug, finding) and needed <= seen[index] and (needed or finding.check != "expectation")
        }

    accounted = [(known, accounts_for(*known)) for known in candidates]
    found: dict[str, Resemblance] = {}
    for _ in range(_MOST):
        most = max((numbers for _, numbers in accounted), key=len, default=set())
        for (source, bug), numbers in accounted:
            if numbers and numbers == most:
                found.setdefault(bug.name, _resemblance(source, bug, [each for each in left if could_cause(bug, each)]))
        accounted = [(known, numbers - most) for known, numbers in accounted]
    return list(found.values())


def _causes_before(finding: Finding, judge: Judge) -> frozenset[str]:
    """The triggers that the history holds up to the finding, whichever kind of step brought them about."""
    steps = [planned.step for planned, _ in judge.visited if planned and (planned.number or 0) <= finding.step]
    moment = finding.moment
    allocs = [alloc for alloc in moment.allocs.values() if moment.job_of(alloc)]
    requests = [pair for alloc in allocs for pair in moment.requests_of(alloc)]
    keys = {step.effect.like if isinstance(step, Request) else step.key for step in steps}
    of_jobs = causes_of_jobs(
        {volume for volume, _ in requests},
        reads=any(request.read_only for _, request in requests),
        delays=any(judge.state.stop_seconds(alloc) for alloc in allocs),
        sets_options=any(request.mount_options != MountSpec() for _, request in requests),
        overlaps=any(alloc.index for alloc in allocs) or bool(keys & {Drain.key, RestartJob.key}),
    )
    by_request = {step.effect.like for step in steps if isinstance(step, Request) and step.effect.like}
    return causes_among(steps, judge.state.scenario) | of_jobs | by_request


def _entry(bug: KnownBug) -> str:
    """An entry that names the bug, and adds only what the catalogue's scenario adds to the bug's definition."""
    reference, part = next(each for each in bug_parts(bug.name).items() if each[1].symptom == bug.description)
    entry: dict[str, object] = {"id": reference}
    if bug.checks != part.checks:
        entry["checks"] = list(bug.checks)
    if bug.sometimes != part.sometimes:
        entry["sometimes"] = bug.sometimes
    return scenario_text({"known_bugs": [entry]})
