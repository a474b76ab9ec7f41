"""Steps on jobs."""

from typing import Literal

from pydantic import Field

from mountproof.scenario.fields import Name
from mountproof.scenario.steps.base import Action

MAX_COUNT = 100


class JobAction(Action):
    names = "job"

    @property
    def job(self) -> str:
        return str(self.value)


class Run(JobAction):
    """Submit a job, and wait until it runs."""

    key = "run"
    run: Name
    expect: Literal["running", "blocked", "failed"] = "running"


class Stop(JobAction):
    """Stop a job, and wait until its tasks have ended."""

    key = "stop"
    stop: Name
    purge: bool = False


class Scale(JobAction):
    """Change how many allocations a job has."""

    key = "scale"
    scale: Name
    count: int = Field(ge=0, le=MAX_COUNT)


class RestartJob(JobAction):
    """Stop each allocation of a job, and wait for the ones that replace them."""

    key = "restart_job"
    restart_job: Name


class RestartAlloc(JobAction):
    """Restart a job's tasks inside the allocations that they have."""

    key = "restart_alloc"
    restart_alloc: Name
