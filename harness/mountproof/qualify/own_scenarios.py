"""What a qualification asks of a user's own scenario, and not of the catalogue's.

A scenario of the catalogue sets out to provoke a bug. A user's scenario stands for a real workload, so its jobs must
run, and must come through the upgrade unharmed.
"""

from collections.abc import Iterator
from typing import Any

from mountproof.plan.model import Plan
from mountproof.qualify.evidence import CaseFinding, Evidence
from mountproof.qualify.model import PlannedUpgrade
from mountproof.results.case import SavedFinding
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
        intent.take(step, scenario)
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


def damage(across: Evidence) -> list[CaseFinding]:
    """Return the harm to jobs that ran through an upgrade, whether it showed in that step or later on that client."""
    return [
        CaseFinding(result.dir, finding)
        for planned, result in across.cases
        if result
        for finding in result.findings
        if finding.harm in SERIOUS and any(_follows(finding, each) for each in planned.upgrades)
    ]


def never_ran(*sides: Evidence) -> dict[str, list[str]]:
    """Map the folder of each case that was judged to the jobs that should have run in it and did not."""
    missing = {
        result.dir: [job for job in planned.must_run if job not in result.jobs_ran]
        for side in sides
        for planned, result in side.cases
        if result and result.jobs_ran is not None and result.verdict not in ("skip", "unsupported", "error")
    }
    return {folder: jobs for folder, jobs in missing.items() if jobs}


def ran_no_job(after: Evidence) -> bool:
    """Whether the scenario declares jobs and ran to its end, and none of them ever ran."""
    return after.complete and all(planned.jobs and result and result.jobs_ran == () for planned, result in after.cases)
