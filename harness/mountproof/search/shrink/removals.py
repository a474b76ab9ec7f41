"""What to try leaving out of a scenario, with the cuts that promise most first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from mountproof.checks.base import Violation
from mountproof.scenario.causes import causes
from mountproof.scenario.fields import split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps import jobs, nodes, plugin
from mountproof.scenario.steps.base import CONCURRENCY, Step
from mountproof.search.shrink.parts import UPGRADE, Original, Part, Parts, Variant


def likely_removals(original: Original, best: Variant, violation: Violation) -> Iterator[Parts]:
    """From the boldest down. Most of a long scenario is about other volumes, or was over before the finding began."""
    scenario = best.scenario
    words = {violation.subject, *re.split(r"[\s,:]+", violation.message), *_volumes_of(violation.subject, scenario)}
    ids = {split_name(name)[1] for name in words & scenario.volumes.keys()}
    if ids:
        yield from _about(words & scenario.volumes.keys(), original, best, violation)
        yield from _about({name for name in scenario.volumes if split_name(name)[1] in ids}, original, best, violation)


def _about(volumes: set[str], original: Original, best: Variant, violation: Violation) -> Iterator[Parts]:
    scenario = best.scenario
    near = {name for name in scenario.jobs if volumes & _volumes_of(name, scenario)}
    others = {part for name, part in original.volumes.items() if name not in volumes}
    others |= {part for name, part in original.jobs.items() if name not in near}
    past = others | _past(best, near)
    last = {*list(best.steps)[-1:], *active_faults(best)}
    elsewhere = {
        part for node, part in original.clients.items() if violation.node in original.clients and node != violation.node
    }
    settings = {part for part in original.options if part[0] in ("cluster", "plugin")}
    spent = _steps(best, lambda step: isinstance(step, plugin.Fault | plugin.Heal | plugin.Release)) - last
    plain = past | elsewhere | settings | spent
    events = _steps(best, lambda step: not isinstance(step, jobs.Run | jobs.Stop)) - last
    yield from (frozenset(each) for each in (plain | events, plain, past, others))


def removals(original: Original, best: Variant) -> Iterator[Parts]:
    """Every step, job, volume, client and option is among them, so what none of them shrinks is minimal."""
    scenario, steps = best.scenario, list(best.steps)
    used = {volume for job in scenario.jobs for volume in _volumes_of(job, scenario)}
    used |= {each.name for step in best.steps.values() for each in step.references()}
    unused = [part for name, part in original.volumes.items() if name not in used]
    options = sorted(original.options - best.dropped, key=str)
    kinds: dict[str, list[Part]] = defaultdict(list)
    for part, step in best.steps.items():
        if not isinstance(step, jobs.Run | jobs.Stop):
            kinds[step.key].append(part)
    sizes = [len(steps) >> shift for shift in range(1, len(steps).bit_length() - 2)]
    groups: list[Iterable[Part]] = [
        unused,
        *([part] for part in (*original.jobs.values(), *original.clients.values())),
        *(steps[start : start + size] for size in sizes for start in range(0, len(steps) - size, size)),
        *sorted(kinds.values(), key=len, reverse=True),
        [part for part in options if part != UPGRADE and part[-1] not in ("access", "wait") and len(part) < 4],
        *([part] for part in (*steps, *original.volumes.values(), *options)),
    ]
    return map(frozenset, groups)


def active_faults(variant: Variant) -> Parts:
    """The faults that are at work in the last step. One may be all that makes a race go the same way every time."""
    intent = Intent.initial(variant.scenario)
    for step in list(variant.steps.values())[:-1]:
        intent.take(step, variant.scenario)
    return _faults(variant, intent)


def removes_a_needed_delay(best: Variant, variant: Variant) -> bool:
    """A race that goes wrong three times in a row without its delay may well go right the fourth."""
    faults = {part: step.fault for part in active_faults(best) if isinstance(step := best.steps[part], plugin.Fault)}
    retries = any(fault.error for part, fault in faults.items() if part not in variant.dropped)
    races = retries or CONCURRENCY in causes(variant.scenario)
    return races and any(fault.delay for part, fault in faults.items() if part in variant.dropped)


def _faults(variant: Variant, intent: Intent) -> Parts:
    """The steps that set those which are at work."""
    return _steps(variant, lambda step: isinstance(step, plugin.Fault) and any(step.fault is f for f in intent.faults))


def _steps(variant: Variant, chosen: Callable[[Step], bool]) -> Parts:
    return frozenset(part for part, step in variant.steps.items() if chosen(step))


def _volumes_of(job: str, scenario: Scenario) -> set[str]:
    if job not in scenario.jobs:
        return set()
    sources, count = scenario.jobs[job].volumes.values(), scenario.jobs[job].count
    return {scenario.volume_of(job, source, index) for source in sources for index in range(count)}


def _past(variant: Variant, near: set[str]) -> Parts:
    """The steps before these jobs last started from nothing, but for those whose effect lasts."""
    intent, before, past = Intent.initial(variant.scenario), set[Part](), frozenset[Part]()
    for part, step in variant.steps.items():
        if isinstance(step, jobs.Run) and step.job in near and not near & intent.jobs.keys() and not intent.gates:
            past = frozenset(before) - _faults(variant, intent)
        if not isinstance(step, nodes.Upgrade | nodes.Downgrade):
            before.add(part)
        intent.take(step, variant.scenario)
    return past
