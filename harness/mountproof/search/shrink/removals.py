"""Proposes sets of parts to remove from a scenario, with the most promising sets first."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from mountproof.checks.base import Violation
from mountproof.scenario.causes import causes
from mountproof.scenario.fields import split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.owed.placement import volumes_of
from mountproof.scenario.steps import jobs, nodes, plugin
from mountproof.scenario.steps.base import CONCURRENCY, Step
from mountproof.search.shrink.parts import UPGRADE, Original, Part, Parts, Variant


def likely_removals(original: Original, best: Variant, violation: Violation) -> Iterator[Parts]:
    """Propose large removals based on the finding, starting with the largest.

    Most of a long scenario concerns other volumes, or was over before the finding began.
    """
    scenario = best.scenario
    words = {violation.subject, *re.split(r"[\s,:]+", violation.message), *_volumes_of(violation.subject, scenario)}
    ids = {split_name(name)[1] for name in words & scenario.volumes.keys()}
    if ids:
        yield from _unrelated_to(words & scenario.volumes.keys(), original, best, violation)
        yield from _unrelated_to(
            {name for name in scenario.volumes if split_name(name)[1] in ids}, original, best, violation
        )


def _unrelated_to(volumes: set[str], original: Original, best: Variant, violation: Violation) -> Iterator[Parts]:
    """Yield ever smaller sets of the parts that seem to have nothing to do with these volumes."""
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
    """Propose groups of parts, and then each part alone. If none of them can be removed, the scenario is minimal."""
    scenario, steps = best.scenario, list(best.steps)
    used = {volume for job in scenario.jobs for volume in _volumes_of(job, scenario)}
    used |= {each.name for step in best.steps.values() for each in step.references()}
    unused = [part for name, part in original.volumes.items() if name not in used]
    options = sorted(original.options - best.dropped, key=str)
    kinds: dict[str, list[Part]] = defaultdict(list)
    for part, step in best.steps.items():
        if not isinstance(step, jobs.Run | jobs.Stop):
            kinds[step.key].append(part)
    # Runs of steps are tried by halves, then by quarters, and so on, while a run has at least four steps.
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
    """Return the fault steps that are in force at the last step.

    One of them may be all that makes a race repeatable.
    """
    intent = Intent.initial(variant.scenario)
    for step in list(variant.steps.values())[:-1]:
        step.apply(intent, variant.scenario)
    return _faults(variant, intent)


def removes_a_needed_delay(best: Variant, variant: Variant) -> bool:
    """Return whether `variant` keeps a race and drops its delay.

    Without the delay, the finding might show three times in a row and still not show the fourth time.
    """
    faults = {part: step.fault for part in active_faults(best) if isinstance(step := best.steps[part], plugin.Fault)}
    retries = any(fault.error for part, fault in faults.items() if part not in variant.dropped)
    races = retries or CONCURRENCY in causes(variant.scenario)
    return races and any(fault.delay for part, fault in faults.items() if part in variant.dropped)


def _faults(variant: Variant, intent: Intent) -> Parts:
    """Return the steps that set the faults which are in force in `intent`."""
    return _steps(variant, lambda step: isinstance(step, plugin.Fault) and any(step.fault is f for f in intent.faults))


def _steps(variant: Variant, chosen: Callable[[Step], bool]) -> Parts:
    return frozenset(part for part, step in variant.steps.items() if chosen(step))


def _volumes_of(job: str, scenario: Scenario) -> set[str]:
    return set(volumes_of(job, scenario.jobs[job].count, scenario)) if job in scenario.jobs else set()


def _past(variant: Variant, near: set[str]) -> Parts:
    """Return the steps before the last time that one of these jobs started while none of them ran.

    Steps with a lasting effect, such as upgrades and faults still in force, are left out.
    """
    intent, before, past = Intent.initial(variant.scenario), set[Part](), frozenset[Part]()
    for part, step in variant.steps.items():
        if isinstance(step, jobs.Run) and step.job in near and not near & intent.jobs.keys() and not intent.gates:
            past = frozenset(before) - _faults(variant, intent)
        if not isinstance(step, nodes.Upgrade | nodes.Downgrade):
            before.add(part)
        step.apply(intent, variant.scenario)
    return past
