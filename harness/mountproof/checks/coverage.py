"""What a case judged, and what it did not. A `pass` says nothing about the latter."""

from collections.abc import Iterator
from itertools import groupby

from mountproof.checks.expectation.allocations import task_problem
from mountproof.checks.judge import Judge
from mountproof.history.state import State
from mountproof.plan.model import Plan, PlannedStep, Stored
from mountproof.scenario.fields import short_name
from mountproof.scenario.rules import RULES
from mountproof.scenario.steps.deployments import Deploy
from mountproof.scenario.steps.jobs import Crash, Run
from mountproof.scenario.vocabulary import PLUGIN_ID


class FaultCoverage(Stored):
    step: int
    rpc: str
    hits: int | None
    """How many calls the fault acted on, or None if the history does not say."""


class Coverage(Stored):
    rules: tuple[str, ...] = ()
    """The rules that had something to judge."""
    faults: tuple[FaultCoverage, ...] = ()
    dropped_steps: tuple[str, ...] = ()
    """The steps that their `when` or `unless` dropped."""
    unwatched_volumes: tuple[str, ...] = ()
    """The volumes that jobs used and that no rule watches, each with its kind."""
    left_running: tuple[str, ...] = ()
    """The jobs that still ran at the end. The release of their volumes was not judged, as `teardown` would have it."""
    gaps: tuple[str, ...] = ()
    """The warnings. With `--strict`, any of them makes the run exit 1."""


def coverage_of(judge: Judge) -> Coverage:
    state, plan = judge.state, judge.state.plan
    faults = tuple(
        FaultCoverage(step=each.step, rpc=each.misbehaviour.rpc, hits=each.hits if state.case.journals_faults else None)
        for each in state.faults.values()
    )
    unwatched = tuple(dict.fromkeys(_unwatched_volumes(state)))
    gaps = [
        *(f"the fault of step {each.step} on {each.rpc} was never hit" for each in faults if each.hits == 0),
        *(f"no rule watches {volume}" for volume in unwatched),
        *(f"`{plan.describe(each)}` was dropped by its condition" for each in _dropped_for_good(plan)),
        *_unexpected_failures(judge),
        *judge.gaps(),
    ]
    if judge.ended and judge.ended.reason and state.number < len(plan.steps):
        gaps.append(f"the steps after step {state.number} were not run")
    if all(rule.startswith("agents/") for rule in judge.judged):
        gaps.append("no step and no volume gave a rule anything to judge")
    is_finished = judge.ended is None or judge.ended.outcome == "finished"
    return Coverage(
        rules=tuple(rule for rule in RULES if rule in judge.judged),
        faults=faults,
        dropped_steps=tuple(plan.describe(each) for each in plan.listing if each.number is None),
        unwatched_volumes=unwatched,
        left_running=tuple(state.now.unfinished_jobs),
        gaps=tuple(dict.fromkeys(gaps)) if is_finished else (),  # The verdict already says that it proves nothing.
    )


def _unwatched_volumes(state: State) -> Iterator[str]:
    now = state.now
    for job in (*now.jobs.values(), *now.alloc_jobs.values()):
        yield from (f"the host volume {source} of {short_name(job.job)}" for source in job.host_volumes)
        yield from (f"{each} in {short_name(job.job)}" for each in job.unwatched)
    for alloc in now.allocs.values():
        for name, _ in now.requests_of(alloc):
            if name in now.nomad.volumes and (plugin := now.nomad.volumes[name].plugin) != PLUGIN_ID:
                yield f"the volume {name} of the plugin {plugin}"


def _dropped_for_good(plan: Plan) -> Iterator[PlannedStep]:
    """The dropped steps for which nothing stands in.

    Conditional steps of one kind that stand together are alternatives. A step in `mixed` may run in another hop, and a
    step that depends only on the order runs in the case with the other order.
    """
    taken = [planned.step for planned in plan.steps if planned.phase == "mixed"]

    def kind(planned: PlannedStep) -> tuple[str, bool, str]:
        return planned.phase, bool(planned.step.when or planned.step.unless), planned.step.key

    for _, group in groupby(plan.listing, kind):
        alternatives = list(group)
        if all(planned.number is None for planned in alternatives):
            for planned in alternatives:
                conditions = [each for each in (planned.step.when, planned.step.unless) if each]
                only_order = all(each.model_dump(exclude_none=True).keys() == {"order"} for each in conditions)
                if planned.step not in taken and not (only_order and plan.order):
                    yield planned


def _unexpected_failures(judge: Judge) -> Iterator[str]:
    """A task of the user's that fails by itself is no fault of Nomad's, but it leaves the rules less to judge."""
    state = judge.state
    steps = [planned.step for planned, _ in judge.visited if planned]
    expected = {step.job for step in steps if isinstance(step, Run) and step.expect == "failed"}
    expected |= {step.job for step in steps if isinstance(step, Crash) or (isinstance(step, Deploy) and step.broken)}
    expected |= {finding.violation.subject for finding in judge.findings}
    for alloc in state.now.allocs.values():
        job = state.now.job_of(alloc)
        if (
            job
            and not job.writes
            and alloc.job not in expected
            and any(task.failed or (task.restarts and task.problem) for task in alloc.tasks.values())
        ):
            yield f"a task of {short_name(alloc.job)} failed, and no step expected that: {task_problem(alloc)}"
