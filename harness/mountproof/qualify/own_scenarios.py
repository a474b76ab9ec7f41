"""What a qualification asks of a user's own scenario, and not of the catalogue's.

A scenario of the catalogue sets out to provoke a bug. A user's scenario stands for a real workload, so its jobs must
run, and must come through the upgrade unharmed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mountproof.plan.model import Plan
from mountproof.qualify.model import Cell, PlannedCase, PlannedUpgrade, Question, Row
from mountproof.results.case import CaseResult, SavedFinding
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.rules import SERIOUS
from mountproof.scenario.steps.jobs import Run
from mountproof.scenario.steps.nodes import Downgrade, Upgrade
from mountproof.scenario.vocabulary import role_of


def workload(plan: Plan) -> dict[str, Any]:
    """Return the keys of `PlannedCase` that describe the jobs of a user's own scenario."""
    scenario, intent = plan.scenario, Intent.initial(plan.scenario)
    awaited, upgrades = set(), []
    for number, planned in enumerate(plan.steps, 1):
        step = planned.step
        if isinstance(step, Run) and step.waits and step.expect not in ("blocked", "failed"):
            awaited.add(step.job)
        if isinstance(step, Upgrade | Downgrade):
            in_use = {short_name(name) for name in _in_use(intent, scenario)}
            upgrades.append(PlannedUpgrade(step=number, node=step.node, in_use=tuple(sorted(in_use))))
        step.apply(intent, scenario)
    # A job that no step waits for may be stopped on purpose before it starts.
    must_run = awaited | (intent.jobs.keys() - intent.blocked)
    return {"own": True, "jobs": tuple(scenario.jobs), "must_run": sorted(must_run), "upgrades": upgrades}


def _in_use(intent: Intent, scenario: Scenario) -> Iterator[str]:
    for name, count in intent.jobs.items():
        if name in intent.blocked:
            continue
        yield name
        job = scenario.jobs[name]
        if job.file:  # Only Nomad can tell which of its namespace's volumes a job file uses.
            yield from (volume for volume in scenario.volumes if split_name(volume)[0] == split_name(name)[0])
        yield from (scenario.volume_of(name, each, index) for each in job.volumes.values() for index in range(count))


def _follows(finding: SavedFinding, upgrade: PlannedUpgrade) -> bool:
    if short_name(finding.subject) not in upgrade.in_use:
        return False
    on_that_client = role_of(upgrade.node) == "client" and finding.node in (None, upgrade.node)
    return finding.step == upgrade.step or (finding.step > upgrade.step and on_that_client)


def is_damage(finding: SavedFinding, case: PlannedCase) -> bool:
    """Whether it is harm to a job that ran through an upgrade, in that step or later on that client."""
    return len(case.builds) > 1 and finding.harm in SERIOUS and any(_follows(finding, each) for each in case.upgrades)


def rows_of_idle_jobs(question: Question, results: Mapping[str, CaseResult]) -> Iterator[Row]:
    """A row for each scenario of the user's own whose jobs did not run with the candidate, and so tried nothing."""
    new = question.candidate.label
    for old in (origin.label for origin in question.origins):
        judged: dict[str, list[tuple[PlannedCase, CaseResult]]] = defaultdict(list)
        for planned in question.cases:
            result = results.get(planned.dir)
            is_judged = result and result.verdict not in ("skip", "unsupported", "error")
            if result and is_judged and result.jobs_ran is not None and planned.builds in ((new,), (old, new)):
                judged[planned.scenario].append((planned, result))
        yield from filter(None, (_row_if_idle(scenario, old, cases) for scenario, cases in judged.items()))


def _row_if_idle(scenario: str, origin: str, cases: Sequence[tuple[PlannedCase, CaseResult]]) -> Row | None:
    missing = [(job, case) for planned, case in cases for job in planned.must_run if job not in (case.jobs_ran or ())]
    if not missing and not all(planned.jobs and not case.jobs_ran for planned, case in cases):
        return None
    jobs = dict.fromkeys(short_name(job) for job, _ in missing)
    showing = [case for _, case in missing or cases]
    causes = [each for case in showing for each in case.findings if each.check == "expectation"]
    return Row(
        scenario=scenario,
        upgrade_from=origin,
        origin=Cell(state="not-tried"),
        upgrade=Cell(state="not-tried"),
        candidate=Cell(state="seen", cases=tuple(dict.fromkeys(case.dir for case in showing))),
        idle="never-ran" if missing else "no-job",
        is_unlisted=True,
        message=" ".join(f"The job {job} never ran." for job in jobs)
        or "None of its jobs ran, so it does not count for the candidate.",
        note=next((each.message for each in causes if short_name(each.subject) in jobs), ""),
    )
