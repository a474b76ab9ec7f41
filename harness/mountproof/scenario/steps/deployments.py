"""Steps that take a job from one version to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mountproof.scenario.fields import Name, short_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import placement
from mountproof.scenario.references import Mistakes
from mountproof.scenario.setup import Setup
from mountproof.scenario.steps.base import CONCURRENCY, Reason, Wait
from mountproof.scenario.steps.jobs import JobBlocked, RunningJobAction


@dataclass(frozen=True)
class Deployed(Wait):
    """The job runs its current version at its count, or has healthy canaries that wait to be promoted."""

    job: str
    or_canaries: bool = True


@dataclass(frozen=True)
class DeploymentFailed(Wait):
    job: str
    then_reverted: bool


class DeploymentAction(RunningJobAction):
    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        update = scenario.jobs[self.job].update
        return placement.why_unplaceable(
            self.job, intent.jobs[self.job] + (update.canary if update else 0), intent, scenario
        )

    def trigger(self) -> str:
        return CONCURRENCY

    def seconds(self, scenario: Setup) -> float:
        return 4 * scenario.count_of(self.job)


class Deploy(DeploymentAction):
    """Submit a new version of a job, and wait until it runs, or until its canaries can be promoted."""

    key = "deploy"
    deploy: Name
    broken: bool = False
    """The tasks of the new version exit with an error as soon as they have written to their volumes."""
    expect: Literal["healthy", "blocked", "failed", "reverted"] = "healthy"
    """What becomes of the deployment. With `reverted`, it fails, and Nomad goes back to the version before it."""
    reason: Reason | None = None
    """Words that Nomad's reason for blocking the job must contain."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        if self.reason and self.expect != "blocked":
            yield ("reason",), "`reason` goes with `expect: blocked`"
        if self.broken and self.expect == "healthy":
            yield ("broken",), "a broken version is never healthy; add `expect: failed` or `expect: reverted`"
        if self.expect in ("failed", "reverted"):
            yield from _unfit_to_fail(self.job, self.expect, scenario)

    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        return None if self.job in intent.submitted else f"`{short_name(self.job)}` has not been run"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.jobs[self.job] = scenario.count_of(self.job)
        intent.blocked.discard(self.job)
        if self.expect in ("blocked", "failed"):
            intent.blocked.add(self.job)
        intent.add_revision(self.job, broken=self.broken)
        update = scenario.jobs[self.job].update
        intent.deploying.discard(self.job)
        if self.expect == "reverted":
            intent.revert(self.job)
        elif not self.wait or (update and update.canary and not update.auto_promote):
            intent.deploying.add(self.job)

    def why_it_may_fail(self, intent: Intent, scenario: Setup) -> str | None:
        return super().why_it_may_fail(intent, scenario) if self.job in intent.jobs else "the job is not running"

    def waits_for(self) -> Sequence[Wait]:
        if self.expect == "healthy":
            return [Deployed(self.job)]
        if self.expect == "blocked":
            return [JobBlocked(self.job, self.reason)]
        return [DeploymentFailed(self.job, then_reverted=self.expect == "reverted")]


class LaterAction(DeploymentAction):
    def unmet_precondition(self, intent: Intent, scenario: Setup) -> str | None:
        if self.job in intent.jobs and not intent.revision_of(self.job):
            return f"`{short_name(self.job)}` has only its first version; `deploy` another first"
        return super().unmet_precondition(intent, scenario)


class Promote(LaterAction):
    """Promote a job's canaries, and wait until the new version has replaced the old one."""

    key = "promote"
    promote: Name

    def mistakes(self, scenario: Setup) -> Mistakes:
        job = scenario.jobs.get(self.job)
        if job and not job.file and not (job.update and job.update.canary and not job.update.auto_promote):
            yield (self.key,), f"`{short_name(self.job)}` has no canaries that wait; give it `update: canary`"

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.deploying.discard(self.job)

    def waits_for(self) -> Sequence[Wait]:
        return [Deployed(self.job, or_canaries=False)]


class FailDeployment(LaterAction):
    """Fail a job's deployment, as `nomad deployment fail` does."""

    key = "fail_deployment"
    fail_deployment: Name
    expect: Literal["failed", "reverted"] = "failed"
    """With `reverted`, Nomad must then go back to the version before it."""

    def mistakes(self, scenario: Setup) -> Mistakes:
        return _unfit_to_fail(self.job, self.expect, scenario)

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.deploying.discard(self.job)
        if self.expect == "reverted":
            intent.blocked.discard(self.job)
            intent.revert(self.job)

    def waits_for(self) -> Sequence[Wait]:
        return [DeploymentFailed(self.job, then_reverted=self.expect == "reverted")]


class Revert(LaterAction):
    """Take a job back to the version before its latest `deploy`, and wait until that runs."""

    key = "revert"
    revert: Name

    def update(self, intent: Intent, scenario: Setup) -> None:
        intent.deploying.discard(self.job)
        intent.blocked.discard(self.job)
        intent.revert(self.job)

    def waits_for(self) -> Sequence[Wait]:
        return [Deployed(self.job)]


def _unfit_to_fail(name: str, expect: str, scenario: Setup) -> Mistakes:
    if (job := scenario.jobs.get(name)) is None or job.file:
        return
    if job.update is None:
        yield (), f"`{short_name(name)}` has no deployment that could fail; give it an `update`"
    elif job.update.auto_revert != (expect == "reverted"):
        yield (), "write `expect: reverted` for a job whose `update` has `auto_revert`, and `failed` for any other"
