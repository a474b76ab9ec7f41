"""Steps on jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from mountproof.scenario.fields import (
    Name,
    Text,
    short_name,
)
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import placement
from mountproof.scenario.references import Mistakes
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import CONCURRENCY, Action, Reason, Wait
from mountproof.scenario.vocabulary import MAX_COUNT


@dataclass(frozen=True)
class JobRunning(Wait):
    """The job runs as many allocations as the server read from it. Those of a batch job may have completed already."""

    job: str


@dataclass(frozen=True)
class JobComplete(Wait):
    job: str


@dataclass(frozen=True)
class JobStopped(Wait):
    job: str


@dataclass(frozen=True)
class JobScaled(Wait):
    job: str
    group: str | None
    count: int


@dataclass(frozen=True)
class JobBlocked(Wait):
    job: str
    reason: str | None = None


@dataclass(frozen=True)
class JobFailed(Wait):
    job: str
    reason: str | None = None


@dataclass(frozen=True)
class TasksReplaced(Wait):
    """Every task of the job is a new process, and the job runs at its count again."""

    job: str


class JobAction(Action):
    names = "job"
    needs_leader = True

    @property
    def job(self) -> str:
        return str(self.value)

    def may_end(self, job: str, node: str) -> bool:
        return job == self.job

    def seconds(self, scenario: Setup) -> float:
        return 1.5


class Run(JobAction):
    """Submit a job, and wait until it runs, or has the outcome that `expect` names."""

    key = "run"
    run: Name
    expect: Literal["running", "complete", "blocked", "failed"] = "running"
    reason: Reason | None = None
    """Words that Nomad's reason for blocking or failing the job must contain."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.reason and self.expect not in ("blocked", "failed"):
            yield ("reason",), "`reason` goes with `expect: blocked` or `expect: failed`"
        job = scenario.jobs.get(self.job)
        if self.expect == "complete" and job and not job.may_complete:
            yield (
                ("expect",),
                f"`{short_name(self.job)}` never completes; that takes a batch or sysbatch job",
            )
        elif self.expect == "complete" and job and job.keeps_running:
            yield ("expect",), f"`{short_name(self.job)}` keeps running until a `finish` step"

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        obstacle = placement.why_unplaceable(self.job, scenario.count_of(self.job), intent, scenario)
        if self.expect == "blocked" and not obstacle:
            return "nothing blocks the job"
        return obstacle if self.expect in ("running", "complete") else None

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.submitted.add(self.job)
        intent.jobs[self.job] = scenario.count_of(self.job)
        intent.blocked.discard(self.job)
        if self.expect == "complete":
            del intent.jobs[self.job]
        elif self.expect != "running":
            intent.blocked.add(self.job)

    def waits_for(self) -> Sequence[Wait]:
        if self.expect == "blocked":
            return [JobBlocked(self.job, self.reason)]
        if self.expect == "failed":
            return [JobFailed(self.job, self.reason)]
        return [JobComplete(self.job) if self.expect == "complete" else JobRunning(self.job)]

    def trigger(self) -> None:
        return None


class Stop(JobAction):
    """Stop a job, and wait until its tasks have ended."""

    key = "stop"
    stop: Name
    purge: bool = False

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.job in intent.submitted else f"`{short_name(self.job)}` has not been run"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.jobs.pop(self.job, None)
        intent.blocked.discard(self.job)

    def may_release(self, job: str) -> bool:
        return self.purge and job == self.job

    def waits_for(self) -> Sequence[Wait]:
        return [JobStopped(self.job)]

    def trigger(self) -> None:
        return None

    def seconds(self, scenario: Setup) -> float:
        return 1 + (scenario.jobs[self.job].shutdown_delay or 0)


class RunningJobAction(JobAction):
    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.job in intent.jobs else f"`{short_name(self.job)}` is not running"


class Scale(RunningJobAction):
    """Change how many allocations a job has."""

    key = "scale"
    scale: Name
    count: int = Field(ge=0, le=MAX_COUNT)
    group: Text | None = None
    """The task group to scale, which by default is the job's first."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.job in scenario.jobs:
            yield from ((("count",), message) for message in scenario.undefined_volumes(self.job, self.count))

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        return placement.why_unplaceable(self.job, self.count, intent, scenario)

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.jobs[self.job] = self.count

    def waits_for(self) -> Sequence[Wait]:
        return [JobScaled(self.job, self.group, self.count)]

    def trigger(self) -> str:
        return CONCURRENCY


class TaskRestart(RunningJobAction):
    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        return placement.why_unplaceable(self.job, intent.jobs[self.job], intent, scenario)

    def waits_for(self) -> Sequence[Wait]:
        return [TasksReplaced(self.job)]


class RestartJob(TaskRestart):
    """Stop each allocation of a job, and wait for the ones that replace them."""

    key = "restart_job"
    restart_job: Name

    def trigger(self) -> str:
        return CONCURRENCY


class RestartAlloc(TaskRestart):
    """Restart a job's tasks inside the allocations that they have."""

    key = "restart_alloc"
    restart_alloc: Name


class Crash(TaskRestart):
    """Kill the processes of a job's tasks, and wait until Nomad has restarted or rescheduled them."""

    key = "crash"
    crash: Name

    def seconds(self, scenario: Setup) -> float:
        return 8


class StopJobs(Action, Wait):
    """Stop, one at a time, every job that Nomad runs besides the plugin, however the job was submitted."""

    key = "stop_jobs"
    needs_leader = True
    stop_jobs: Literal["all"]

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.jobs.clear()
        intent.launched.clear()
        intent.blocked.clear()

    def may_end(self, job: str, node: str) -> bool:
        return True

    def waits_for(self) -> Sequence[Wait]:
        return [self]

    def trigger(self) -> None:
        return None


class Settle(Action):
    """Wait until Nomad has stopped placing, starting and stopping allocations, whatever set it going."""

    key = "settle"
    settle: Literal["all"]

    @property
    def changes_cluster(self) -> bool:
        return False

    def waits_for(self) -> Sequence[Wait]:
        return []  # What never comes to rest is a gap, as at the end of a case, and no finding.

    def trigger(self) -> None:
        return None
