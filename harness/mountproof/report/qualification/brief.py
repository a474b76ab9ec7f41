"""The answer on one screen: whether to go, what stands in the way, what is gained, and how to do it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mountproof.plural import counted
from mountproof.qualify.model import SUPPORTED_ORDER, Item, Qualification, Question
from mountproof.report.qualification import wording
from mountproof.report.qualification.entries import listed
from mountproof.scenario import runbook
from mountproof.scenario.bugs import race_that_forces
from mountproof.scenario.rules import SERIOUS, Harm, harm_rank

_MOST_JOBS, _MOST_NAMES, _MOST_OMISSIONS = 3, 6, 4


@dataclass(frozen=True)
class Point:
    """One bug, one finding that no known bug explains, or one other thing that the reader must know of."""

    name: str
    text: str
    harm: Harm | None = None
    jobs: str = ""
    case: str | None = None


@dataclass(frozen=True)
class Group:
    key: str
    heading: str
    points: Sequence[Point]
    detail: Literal["text", "row", "name"] = "text"
    """How much is shown of each point."""
    more: int = 0
    """How many further points found no room."""

    def cut(self, most: int) -> "Group":
        return replace(self, points=self.points[:most], more=self.more + len(self.points[most:]))


@dataclass(frozen=True)
class Brief:
    decision: str
    scope: str
    lead: str
    groups: Sequence[Group]
    steps: Sequence[str]
    uncovered: str
    verdict: str

    def shorter(self) -> Iterator["Brief"]:
        """Ever shorter forms. What blocks is the last to lose its words, and then its least harmful points."""
        groups = list(self.groups)
        others = [index for index, each in reversed(list(enumerate(groups))) if each.key != "blockers"]
        blockers = [index for index, each in enumerate(groups) if each.key == "blockers"]
        cuts: list[tuple[int, Callable[[Group], Group]]] = [
            *(
                (index, lambda group: group if group.detail == "name" else replace(group, detail="row"))
                for index in others
            ),
            *((index, _by_name) for index in others),
            *((index, lambda group: replace(group, detail="row")) for index in blockers),
            *(
                (index, lambda group: group.cut(len(group.points) - 1))
                for index in blockers
                for _ in groups[index].points
            ),
        ]
        for index, cut in cuts:
            groups[index] = cut(groups[index])
            yield replace(self, groups=tuple(groups))


def _by_name(group: Group) -> Group:
    return replace(group.cut(_MOST_NAMES), detail="name")


def whole_brief(qualification: Qualification) -> Brief:
    return Brief(
        decision=wording.decision(qualification),
        scope=_scope(qualification),
        lead=_lead(qualification),
        groups=[each for each in _groups(qualification) if each.points],
        steps=list(_steps(qualification)),
        uncovered=_uncovered(qualification),
        verdict=wording.verdict(qualification),
    )


def _scope(qualification: Qualification) -> str:
    question = qualification.question
    text = f"{' or '.join(each.label for each in question.origins)} to {question.candidate.label}"
    if uses := [use for workload in question.workloads for use in workload.uses]:
        text += f", for {counted(len({use.job for use in uses}), 'job')}"
        text += f" and {counted(len({use.volume for use in uses} - {''}), 'volume')}"
    is_open = qualification.exit_status and not qualification.go_if
    return f"{text}: {qualification.reasons[0].text}" if is_open and qualification.reasons else text


def _lead(qualification: Qualification) -> str:
    question, way = qualification.question, wording.WAYS[qualification.method]
    if qualification.go_if:
        other = wording.WAYS["in-place" if qualification.go_if == "drain" else "drain"]
        return (
            f"Upgrading a client {other} puts jobs of yours at risk. Upgrading it {way} was rehearsed, and leaves them "
            f"no worse off. Choose that with `--upgrade {qualification.go_if}`."
        )
    if qualification.exit_status:
        return "This stands in the way." if qualification.exit_status == 1 else "Not all that was asked for was tried."
    has_accepted = any(each.waived_by or each.is_tolerated for each in qualification.items)
    excused = ", but for what you have accepted" * bool(has_accepted or _of_the_site(question, waived=True))
    if question.site:
        return f"Upgrading the servers first, and then each client {way}, leaves your jobs no worse off{excused}."
    return f"{question.candidate.label} has no new failure and brings no known bug{excused}."


def _groups(qualification: Qualification) -> Iterator[Group]:
    """Each bug stands once, in the first group that it fits."""
    question, taken = qualification.question, set[str]()
    status = {each.bug.id: each.status for each in qualification.exposures}

    def points(fits: Callable[[Item], object]) -> list[Point]:
        items = sorted(filter(fits, qualification.items), key=lambda each: (harm_rank(each.harm), each.name))
        first = {each.name: each for each in reversed(items) if each.name not in taken}
        taken.update(first)
        return [_point(each, qualification) for each in items if first.get(each.name) is each]

    blockers = [*points(lambda item: item.blocks), *_of_the_site(question, waived=False), *_unfinished(qualification)]
    accepted = [*points(lambda item: item.waived_by or item.is_tolerated), *_of_the_site(question, waived=True)]
    avoided = points(lambda item: item.excuse == "advised-against" and status.get(item.name) != "does-not-apply")
    taken_back = {item.name for item in qualification.items if item.section in ("stays", "brings") and item.lasting}
    fixed = points(
        lambda item: (
            item.section == "fixes"
            and item.name not in taken_back
            and not (question.site and status.get(item.name) == "does-not-apply")
        )
    )
    met = points(lambda item: status.get(item.name) == "seen" and item.section != "not-seen")
    brought = points(lambda item: item.excuse and item.section in ("brings", "new-failure"))
    stay = points(lambda item: not question.site and item.section == "stays" and item.harm in SERIOUS)
    yield Group("blockers", "", blockers)
    yield Group("fixes", "The upgrade fixes", fixed)
    yield Group("met", "These can strike your jobs with or without the upgrade", met)
    yield Group("avoided", "These show only in an order or by a method that is not advised", avoided)
    yield Group("accepted", "You have accepted", accepted)
    yield _by_name(Group("brought", "The upgrade brings these, which reach none of your jobs", brought))
    yield _by_name(Group("stay", "Both releases have these bugs that harm data or a running task", stay))


def _point(item: Item, qualification: Qualification) -> Point:
    reasons = [each.reason for each in qualification.question.decisions.waivers if each.id in item.waived_by]
    text = " ".join(filter(None, reasons)) or " ".join(item.symptoms)
    return Point(item.name, text, item.harm, _jobs(item, qualification), _best_case(item, qualification))


def _jobs(item: Item, qualification: Qualification) -> str:
    question = qualification.question
    if exposure := next((each for each in qualification.exposures if each.bug.id == item.bug), None):
        unknown = "perhaps one that was not imported" if exposure.status == "could-reach" else "none of yours"
        return listed(exposure.jobs, _MOST_JOBS) or unknown
    own = [job for case in question.every_case if case.dir in item.cases for job in question.jobs_of(case.base)]
    return listed(dict.fromkeys(own), _MOST_JOBS) or "perhaps any of yours" * bool(question.workloads)


def _best_case(item: Item, qualification: Qualification) -> str | None:
    """The user's own jobs go first, then a case that upgrades, and then one in the order that is advised."""
    planned = {case.dir: case for case in qualification.question.every_case}
    same = [case for each in qualification.items if each.bug and each.bug == item.bug for case in each.cases]
    mine = [case for case in same if case in planned and planned[case].is_of_the_users_jobs]
    cases = [planned[case] for case in (*item.cases, *(() if item.blocks else mine)) if case in planned]
    race = race_that_forces(item.bug)
    cases.sort(key=lambda case: (case.race != race, case.dir))
    best = min(
        cases,
        key=lambda case: (
            not case.is_of_the_users_jobs,
            len(case.builds) == 1,
            case.order not in (None, SUPPORTED_ORDER),
        ),
        default=None,
    )
    return best.dir if best else None


def _of_the_site(question: Question, *, waived: bool) -> list[Point]:
    """The settings that the candidate objects to, and the jobs that were not imported."""
    points = [Point(each.name, each.text, jobs=each.place) for each in question.objections]
    points += [Point(each.name, each.reason) for each in question.not_imported]
    return [each for each in points if question.decisions.waives(each.name) == waived]


def _unfinished(qualification: Qualification) -> Iterator[Point]:
    cited = {case for reason in qualification.reasons for case in reason.cases}
    alike = {(gap.verdict, gap.reason): gap for gap in reversed(qualification.gaps) if gap.dir in cited}
    yield from (Point(gap.verdict, gap.reason, case=gap.dir) for gap in reversed(alike.values()))


def _steps(qualification: Qualification) -> Iterator[str]:
    if qualification.exit_status and not qualification.go_if:
        return
    yield "Upgrade the servers one at a time, the leader last."
    if qualification.method == "in-place":
        yield "Upgrade each client in place, while none of its jobs is starting or stopping."
        return
    drain = " ".join(runbook.DRAIN.arguments(NODE="NODE"))
    moves = "move its allocations with a CSI volume one at a time, " * qualification.question.is_about_csi
    yield (
        f"For each client: {moves}run `nomad {drain}`, upgrade it, and make it eligible again. "
        f"{wording.drain_costs(qualification, _MOST_JOBS)}"
    ).strip()


def _uncovered(qualification: Qualification) -> str:
    omissions = list(_omissions(qualification))
    more = len(omissions) - _MOST_OMISSIONS
    return "; ".join([*omissions[:_MOST_OMISSIONS], *[f"and {more} more"] * (more > 0)]) or "nothing that was asked for"


def _omissions(qualification: Qualification) -> Iterable[str]:
    question = qualification.question
    if None in question.plugins and question.is_about_csi:
        assumed = listed(question.site.assumed, 2) if question.site else ""
        yield "your own CSI driver" + f" (the capabilities of {assumed} were assumed)" * bool(assumed)
    kept = question.site.local_data if question.site else None
    if bound := [each.job for each in kept or () if each.kind == "bind mount"]:
        yield f"the bind mounts of {listed(bound, 2)}"
    yield from (f"the upgrade from {minor}" for minor in question.untried)
    if question.not_imported:
        yield f"{listed((each.name for each in question.not_imported), 2)} (not imported)"
    if cut := sum(gap.verdict == "left-out" for gap in qualification.gaps):
        yield f"{counted(cut, 'case')} left out by `--budget`"
    if qualification.uncovered.scenarios:
        yield counted(len(qualification.uncovered.scenarios), "scenario")
    if unforced := [
        each for each in qualification.exposures if each.status == "could-reach" and each.bug.harm in SERIOUS
    ]:
        yield f"{counted(len(unforced), 'bug')} that could reach your jobs"
    if question.not_validated:
        yield f"{counted(len(question.not_validated), 'file')} not validated"
