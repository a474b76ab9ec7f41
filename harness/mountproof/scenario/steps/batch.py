"""Steps that launch batch jobs and let them end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from mountproof.scenario.fields import Name, short_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import placement
from mountproof.scenario.references import Mistakes
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import Wait
from mountproof.scenario.steps.jobs import JobAction, RunningJobAction


def is_of(job: str, parent: str) -> bool:
    """Whether `job` is `parent`, or a job that it has launched."""
    return job == parent or job.startswith(f"{parent}/")


@dataclass(frozen=True)
class Launched(Wait):
    """A job that is new since the step began runs or, with `to_its_end`, has completed."""

    job: str
    to_its_end: bool


@dataclass(frozen=True)
class Finished(Wait):
    """Each allocation that ran when the step began has completed."""

    job: str


class Launch(RunningJobAction):
    needs_block: ClassVar[Literal["periodic", "parameterized"]]
    expect: Literal["running", "complete"] = "running"

    def mistakes(self, scenario: Setup) -> Mistakes:
        job, name = scenario.jobs.get(self.job), short_name(self.job)
        if job and not job.launches(self.needs_block):
            yield (self.key,), f"`{name}` is not {self.needs_block}"
        elif job and job.keeps_running and self.expect == "complete":
            yield ("expect",), f"`{name}` keeps running until a `finish` step"

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        count = scenario.count_of(self.job) * (1 + (self.job in intent.launched))
        return placement.why_unplaceable(self.job, count, intent, scenario)

    def update(self, intent: Intent, scenario: Setup) -> None:
        if scenario.jobs[self.job].keeps_running:
            intent.launched.add(self.job)

    def may_end(self, job: str, node: str) -> bool:
        return False

    def waits_for(self) -> Sequence[Wait]:
        return [Launched(self.job, to_its_end=self.expect == "complete")]

    def trigger(self) -> None:
        return None


class Dispatch(Launch):
    """Dispatch a parameterized job, and wait until the new job runs or has completed."""

    key = "dispatch"
    needs_block = "parameterized"
    dispatch: Name


class Force(Launch):
    """Launch a periodic job now, and wait until the new job runs or has completed."""

    key = "force"
    needs_block = "periodic"
    force: Name


class Finish(JobAction):
    """Let the tasks of a batch job that `keeps_running` end, and those of the jobs that it has launched."""

    key = "finish"
    finish: Name

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.job in scenario.jobs and not scenario.jobs[self.job].keeps_running:
            yield (self.key,), f"`{short_name(self.job)}` does not wait for this step; give it `keeps_running: true`"

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        running = intent.launched if scenario.jobs[self.job].launch else intent.jobs
        return None if self.job in running else f"`{short_name(self.job)}` is not running"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.launched.discard(self.job)
        if not scenario.jobs[self.job].launch:
            intent.jobs.pop(self.job, None)

    def may_end(self, job: str, node: str) -> bool:
        return is_of(job, self.job)

    def waits_for(self) -> Sequence[Wait]:
        return [Finished(self.job)]

    def trigger(self) -> None:
        return None
