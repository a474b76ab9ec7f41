"""Reports what a bisection has learned, both as `bisect.json` and in words."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from mountproof.plan.matrix import Selection, Target, skew_warnings
from mountproof.plan.model import Stored
from mountproof.search.bisect.bisection import Bisection, Obstacle, Probe, Role
from mountproof.versions import edition, parse_version

FORMAT = 1

_PART_NAMES = {"server": "server", "client": "client", "cli": "CLI"}
_ROLE_SENTENCES: dict[Role, str] = {
    "server": "the server's version decides",
    "client": "the client's version decides",
    "cli": "the CLI's version decides",
    "both": "both versions decide: no part brings the finding alone",
    "either": "either version decides: more than one part brings the finding alone",
}


class Untested(Stored):
    """A release between the two ends that the search has no answer for."""

    version: str
    cause: Obstacle | None
    """Why the release could not be judged. None means that the search ended before trying it."""
    reason: str


class Answer(Stored):
    format: int = FORMAT
    older: str
    newer: str
    role: Role | None
    change: str
    """The kind of change, which is `regression` or `fix`."""
    complete: bool
    scenario: str
    findings: tuple[str, ...]
    untested: tuple[Untested, ...]
    """The releases between `older` and `newer` that a source lists."""
    unlisted: tuple[str, ...]
    """The version numbers between `older` and `newer` that no source lists."""
    notes: tuple[str, ...]


def releases_between(bad: str, good: str, listed: Iterable[str]) -> list[str]:
    """Return the releases to search, in order from `bad` to `good` and including both.

    Pre-releases are left out. Releases of another edition, such as `+ent`, are used only if both ends have that
    edition.
    """
    low, high = sorted(map(parse_version, (bad, good)))
    wanted = edition(bad) if edition(bad) == edition(good) else ""
    inside = [
        each for each in listed if "-" not in each and edition(each) == wanted and low < parse_version(each) < high
    ]
    return [bad, *sorted(inside, key=parse_version, reverse=parse_version(bad) == high), good]


def answer_of(search: Bisection, scenario: str, source_errors: Mapping[str, str], *, complete: bool) -> Answer:
    """Sum up the search so far. `source_errors` maps each release source that did not answer to the reason."""
    bad, good = search.bounds
    older, newer = sorted((bad, good), key=parse_version)
    untested = [
        Untested(version=each, cause=result.obstacle, reason=result.reason)
        if (result := search.inconclusive(Probe(each)))
        else Untested(version=each, cause=None, reason="it was not reached")
        for each in sorted(search.between, key=parse_version)
    ]
    unanswered = [f"{name} did not answer, so its releases are not known: {why}" for name, why in source_errors.items()]
    return Answer(
        older=older,
        newer=newer,
        role=search.role if complete else None,
        change="fix" if older == bad else "regression",
        complete=complete,
        scenario=scenario,
        findings=tuple(dict.fromkeys(each.full_rule for each in search.target_findings_in(Probe(bad))))
        if search.changes
        else (),
        untested=tuple(untested),
        unlisted=tuple(_unlisted([bad, *search.between, good])),
        notes=(*_notes(search, complete), *unanswered),
    )


def _unlisted(listed: Iterable[str]) -> Iterator[str]:
    """Yield the version numbers that the listed releases skip.

    The list does not show where a minor or a major release ends, so no numbers are given for those ends.
    """
    for low, high in pairwise(sorted(map(parse_version, listed))):
        first_minor = low.minor + 1 if low.major == high.major else 0
        yield from (f"{high.major}.{minor}.x" for minor in range(first_minor, min(high.minor, first_minor + 100)))
        first = 0
        if low.release[:2] == high.release[:2]:
            first = low.micro if low.pre else low.micro + 1
        ends = dict.fromkeys(f"{high.major}.{high.minor}.{patch}" for patch in (first, high.micro - 1))
        if first < high.micro:
            yield " to ".join(ends)


def _notes(search: Bisection, complete: bool) -> Iterator[str]:
    if not search.changes:
        return
    bad, good = search.bounds
    for change in search.changes[1:]:
        older, newer = sorted(change, key=parse_version)
        verb = "comes" if search.has(Probe(newer)) else "goes"
        yield f"the findings change more than once: this one also {verb} between {older} and {newer}"
    there = {each.full_rule for each in search.target_findings_in(Probe(bad))}
    if earlier := dict.fromkeys(each.full_rule for each in search.target_findings if each.full_rule not in there):
        yield f"the findings change more than once: {search.bad} also has {', '.join(earlier)}, and {bad} has not"
    if common_findings := dict.fromkeys(f"{each.full_rule} of {each.subject}" for each in search.common_findings):
        yield f"ignored, since both ends have it: {', '.join(common_findings)}"
    if not complete:
        return
    if not search.parts:
        yield "a scenario that upgrades can't run with servers of one release and clients of another"
    elif far := skew_warnings(Selection(skewed=(Target(bad, bad, bad), Target(good, good, good)))):
        yield f"the role was found with mixed versions, and {far[0]}"
    for part, probe in search.swaps.items():
        if result := search.inconclusive(probe):
            yield f"whether the {_PART_NAMES[part]} alone brings the finding is not known: {result.reason}"


def name_of(probe: Probe, search: Bisection) -> str:
    if probe.swap:
        return ", ".join(f"{_PART_NAMES[part]} {probe.version(part)}" for part in search.parts)
    return f"{probe.release} again" if probe.attempt > 1 else probe.release


def describe_probe(probe: Probe, search: Bisection) -> str:
    if result := search.inconclusive(probe):
        return f"unknown  {name_of(probe, search)}: {' '.join(result.reason.split())}"
    # If the two ends don't differ, there are no target findings, and the user needs to see what each end has.
    findings = search.target_findings_in(probe) if search.target_findings else search.results[probe].findings
    rules = ", ".join(dict.fromkeys(each.full_rule for each in findings))
    return f"bad      {name_of(probe, search)}: {rules}" if rules else f"good     {name_of(probe, search)}"


def describe_answer(answer: Answer) -> list[str]:
    span = f"between {answer.older} and {answer.newer}"
    if not answer.findings:
        return [f"{answer.scenario}: nothing is known yet of a change {span}"]
    lines = [f"findings: {', '.join(answer.findings)}"]
    if answer.complete:
        lines.append(_ROLE_SENTENCES[answer.role] if answer.role else "whose version decides is not known")
    waiting = [each.version for each in answer.untested if each.cause is None]
    if waiting:
        lines.append(f"not tried yet: {', '.join(waiting)}")
    for each in answer.untested:
        if each.cause:
            verb = "get" if each.cause == "unavailable" else "judge"
            lines.append(f"could not {verb} {each.version}: {' '.join(each.reason.split())}")
    if answer.unlisted:
        lines.append(f"could not get {', '.join(answer.unlisted)}: not listed by any source that answered")
    verb = "fixed" if answer.change == "fix" else "broken"
    head = f"{answer.scenario}: {verb} {span}" + ("" if answer.complete else ", so far")
    return [head, *(f"  {line}" for line in (*lines, *answer.notes))]
