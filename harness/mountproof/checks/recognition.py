"""Tells which of the catalogue's bugs some unexplained findings resemble."""

from collections.abc import Sequence
from functools import cache

from mountproof.checks.finding import Finding
from mountproof.checks.verdict import explains
from mountproof.plan.model import Stored
from mountproof.scenario.bugs import bug_parts
from mountproof.scenario.causes import causes
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import find_scenarios
from mountproof.scenario.model import Scenario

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


@cache
def _catalogue() -> list[Scenario]:
    return [loaded.scenario for loaded in find_scenarios([])]


def _likeness(scenario: Scenario, source: Scenario, bug: KnownBug) -> float:
    ours, theirs = causes(scenario), causes(source, bug.at)
    return (len(ours & theirs) + 1) / (len(ours | theirs) + 1)


def _resemblance(source: Scenario, bug: KnownBug) -> Resemblance:
    return Resemblance(id=bug.name, url=bug.url, scenario=source.name, entry=_entry(bug))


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
        return telling and alike and all(explains(bug, finding) for finding in findings)

    fitting = [(source, bug) for source in _catalogue() for bug in source.known_bugs if fits(source, bug)]
    best = max(fitting, key=lambda pair: _likeness(scenario, *pair), default=None)
    return _resemblance(*best) if best else None


def resemblances(scenario: Scenario, findings: Sequence[Finding]) -> list[Resemblance]:
    """The fewest bugs that would account for the findings, each followed by those that fit as well as it does.

    Failed expectations are left out, since they are too general to identify a bug.
    """
    left = [finding for finding in findings if finding.check != "expectation"]
    if not left:
        return []
    own = {bug.name for bug in scenario.known_bugs}
    candidates = [(each, bug) for each in _catalogue() for bug in each.known_bugs if bug.name not in own]
    found: dict[str, Resemblance] = {}
    for _ in range(_MOST):
        best = _best_fitting(scenario, candidates, left)
        if not best:
            break
        for source, bug in best:
            found.setdefault(bug.name, _resemblance(source, bug))
        left = [finding for finding in left if not explains(best[0][1], finding)]
    return list(found.values())


def _best_fitting(scenario: Scenario, candidates: Sequence[_Known], findings: Sequence[Finding]) -> list[_Known]:
    """The bugs that explain the most, and that nothing tells apart. The most similar scenario comes first."""
    ours = causes(scenario)

    def explained(known: _Known) -> list[bool]:
        return [explains(known[1], finding) for finding in findings]

    def fit(known: _Known) -> tuple[int, float]:
        # A scenario that does all that two bugs need may have met either, whatever else it does.
        possible = causes(known[0], known[1].at) <= ours
        return sum(explained(known)), 1 if possible else _likeness(scenario, *known)

    fitting = [known for known in candidates if any(explained(known))]
    fitting.sort(key=lambda known: (fit(known), _likeness(scenario, *known)), reverse=True)
    return [known for known in fitting if (fit(known), explained(known)) == (fit(fitting[0]), explained(fitting[0]))]


def _entry(bug: KnownBug) -> str:
    """An entry that names the bug, and adds only what the catalogue's scenario adds to the bug's definition."""
    reference, part = next(each for each in bug_parts(bug.name).items() if each[1].symptom == bug.description)
    entry: dict[str, object] = {"id": reference}
    if bug.checks != part.checks:
        entry["checks"] = list(bug.checks)
    if bug.sometimes != part.sometimes:
        entry["sometimes"] = bug.sometimes
    return scenario_text({"known_bugs": [entry]})
