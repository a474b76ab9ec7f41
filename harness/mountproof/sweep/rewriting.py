"""Puts an upgrade between a scenario's steps, and takes out what the scenario may no longer expect."""

from collections.abc import Collection, Iterator, Sequence

from mountproof.plan.model import Point
from mountproof.scenario import rules
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.base import Expectation, Step
from mountproof.scenario.steps.expectations import ExpectCalls, ExpectDone, ExpectHeld, ExpectLog, PathExpectation
from mountproof.scenario.steps.requests import Request


def upgrading_between(
    scenario: Scenario, point: Point, before: Sequence[Step], after: Sequence[Step], *, racing: int
) -> Scenario:
    """Return the upgrade scenario. The first `racing` steps of `after` were timed to meet something under way."""
    mixed = [_allowing_repeats(step) for index, step in enumerate(after) if not _is_void(step, racing=index < racing)]
    cluster = scenario.cluster
    update = {
        "known_bugs": tuple(_known_bugs(scenario, {step.id for step in (*before, *mixed)})),
        # A drain would wait for the held call.
        "cluster": cluster.model_copy(update={"upgrade": "in-place"}) if point.rpc else cluster,
        "steps": tuple(before),
        "mixed": tuple(mixed),
        "upgraded": (),
        "teardown": True,
    }
    return scenario.model_copy(update=update)


def _is_void(step: Step, *, racing: bool) -> bool:
    """An upgrade takes seconds, and what was mounted before it keeps the old release's paths."""
    if isinstance(step, PathExpectation) and any(each and each.client for each in (step.when, step.unless)):
        return True
    if isinstance(step, Request):
        return racing and not step.changes_cluster and not step.keep
    return racing and isinstance(step, Expectation) and not isinstance(step, ExpectHeld | ExpectDone)


def _allowing_repeats(step: Step) -> Step:
    """An agent that has been restarted may make a call, or log a line, once more."""
    if isinstance(step, ExpectCalls | ExpectLog) and step.value.count:
        at_least = step.value.model_copy(update={"count": None, "at_least": step.value.count})
        return step.model_copy(update={step.key: at_least})
    return step


def _known_bugs(scenario: Scenario, ids: Collection[str | None]) -> Iterator[KnownBug]:
    """No bug is due, since the upgrade may keep it from showing."""
    for bug in map(_with_continuity, scenario.known_bugs):
        if bug.at is None or bug.at in ids:
            yield bug.model_copy(update={"sometimes": True})
        elif checks := tuple(each for each in bug.checks if not each.startswith("expectation")):
            yield bug.model_copy(update={"sometimes": True, "at": None, "checks": checks})


def _with_continuity(bug: KnownBug) -> KnownBug:
    """After an upgrade, `continuity` watches the mounts too, and reports a second time each that the bug takes away."""
    if bug.covers(rules.MOUNT_CHANGED) or not (bug.covers(rules.MOUNT_MISSING) or bug.covers(rules.STAGING_MISSING)):
        return bug
    return bug.model_copy(update={"checks": (*bug.checks, rules.MOUNT_CHANGED.id)})
