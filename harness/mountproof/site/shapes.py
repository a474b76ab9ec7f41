"""Chooses which jobs to rehearse, and which of them together."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mountproof.scenario.fields import short_name, split_name
from mountproof.site.blocks import Block
from mountproof.site.jobs import SiteJob, asks_of, can_share

_MOST_TOGETHER = 5
_MOST_ALIKE = 2
"""Two jobs of one shape on a volume show what sharing it does, and a third shows nothing more."""
_NAMES = ("namespace", "destination")


@dataclass
class Rehearsal:
    """The jobs of one scenario."""

    jobs: list[SiteJob]
    alike: list[SiteJob] = field(default_factory=list)
    """The jobs that are not rehearsed, since these stand for them."""
    is_about_namespaces: bool = False


def rehearsals(jobs: Sequence[SiteJob], makers: Mapping[str, Hashable]) -> list[Rehearsal]:
    """`makers` gives each CSI volume's plugin, and each host volume's kind."""
    by_shape: dict[Hashable, Rehearsal] = {}
    for linked in _linked_by_volumes(jobs):
        for rehearsal in _without_rivals(linked):
            shared = _shared_volumes(rehearsal.jobs)
            shapes = tuple(
                (_shape_of(job, shared), frozenset(makers[ask.volume] for ask in job.asks)) for job in rehearsal.jobs
            )
            if (first := by_shape.setdefault(shapes, rehearsal)) is not rehearsal:
                first.alike += [*rehearsal.jobs, *rehearsal.alike]
    return [*by_shape.values(), *_namesakes(jobs)]


def _linked_by_volumes(jobs: Sequence[SiteJob]) -> Iterator[list[SiteJob]]:
    users, seen = defaultdict(list), set()
    for job in jobs:
        for ask in job.asks:
            users[ask.volume].append(job)
    for first in jobs:
        linked, pending = [], [first]
        while pending:
            if (job := pending.pop(0)).name not in seen:
                seen.add(job.name)
                linked.append(job)
                pending += (other for ask in job.asks for other in users.pop(ask.volume, ()))
        if linked:
            yield linked


def _without_rivals(linked: Sequence[SiteJob]) -> list[Rehearsal]:
    """Jobs that can't hold a volume at once go into different rehearsals. In each, the writers come first."""
    shared, found = _shared_volumes(linked), list[Rehearsal]()
    taken: dict[Hashable, list[Rehearsal]] = defaultdict(list)
    for job in sorted(linked, key=lambda job: (not any(ask.writers for ask in job.asks), repr(_shape_of(job, [])))):
        if len(homes := taken[_shape_of(job, shared)]) == _MOST_ALIKE:
            homes[0].alike.append(job)
        elif home := next((each for each in found if _has_room(each, job)), None):
            home.jobs.append(job)
            homes.append(home)
        else:
            if found:
                other = short_name(found[0].jobs[0].name)
                job.changes.append(f"it is rehearsed apart from {other}, since not all users of a volume fit at once")
            found.append(Rehearsal([job]))
            homes.append(found[-1])
    return found


def _has_room(rehearsal: Rehearsal, job: SiteJob) -> bool:
    asks = [ask for each in rehearsal.jobs for ask in each.asks]
    return len(rehearsal.jobs) < _MOST_TOGETHER and all(can_share(ask, other) for ask in job.asks for other in asks)


def _namesakes(jobs: Sequence[SiteJob]) -> list[Rehearsal]:
    """The first two jobs with CSI volumes that have one ID in different namespaces, which a client must tell apart."""
    first: dict[str, tuple[str, SiteJob]] = {}
    for job, ask in (each for each in asks_of(jobs) if not each[1].is_host):
        namespace, identifier = split_name(ask.volume)
        other_namespace, other = first.setdefault(identifier, (namespace, job))
        if other_namespace != namespace:
            return [Rehearsal([other, job], is_about_namespaces=True)]
    return []


def _shared_volumes(jobs: Sequence[SiteJob]) -> list[str]:
    users = Counter(volume for job in jobs for volume in dict.fromkeys(_sources(job)))
    return [volume for volume, count in users.items() if count > 1]


def _sources(job: SiteJob) -> list[str]:
    return [block.values["source"] for block in job.block.walk() if block.kind == "volume"]


def _shape_of(job: SiteJob, shared: Sequence[str]) -> Hashable:
    """The job without its names, with each number as none, one or several, and each time as set or not."""

    def shape(block: Block, labels: list[str | None]) -> str:
        labels = [each.label for each in block.all("volume")] or labels
        values = {
            key: value_of(block, key, value, labels)
            for key, value in block.values.items()
            if value is not None and key not in _NAMES
        }
        return f"{block.kind} {values} {sorted(shape(each, labels) for each in block.blocks)}"

    def value_of(block: Block, key: str, value: Any, labels: list[str | None]) -> Any:
        if key == "source":
            return shared.index(value) if value in shared else None
        if key == "volume":
            return labels.index(value)
        if block.kind == "mount_options" or (isinstance(value, str) and value[:1].isdigit()):
            return True
        return min(value, 2) if isinstance(value, int) else value

    return shape(job.block, [])
