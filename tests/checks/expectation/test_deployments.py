"""What the steps on deployments and batch jobs wait for, and that each wait can fail."""

import pytest

from mountproof.history import records
from mountproof.history.views import Deployment
from tests.histories import History

JOB = {("expectation", "job", "default/web")}


class Deploying(History):
    def __init__(self, job, steps):
        self.deployments, self.revisions = [], {}
        volume = "volumes: {data: {access: multi-node-multi-writer}}"
        super().__init__(volume, f"jobs: {{web: {{volumes: [data], {job}}}}}", f"steps: [run: web, {steps}]")
        self.play(1).begin()

    def deployment(self, status, **fields):
        self.deployments = [Deployment(id="d1", job="default/web", status=status, **fields)]
        return self

    def start_version(self, revision):
        self.revisions[self.start("web").id] = revision
        return self

    def stop_oldest(self):
        alloc = self.running("web")[0]
        self.update(alloc, desired="stop", status="complete")
        del self.tasks[alloc.id]
        self.clean_up(alloc)
        return self

    def _host(self, node):
        seen = super()._host(node)
        tasks = tuple(task.model_copy(update={"revision": self.revisions.get(task.alloc, 0)}) for task in seen.tasks)
        return seen.model_copy(update={"tasks": tasks})

    def _view(self):
        return super()._view().model_copy(update={"deployments": tuple(self.deployments)})

    def message(self):
        return self.judge.findings[0].violation.message


def test_a_deployment_is_over_once_the_new_version_has_replaced_the_old():
    history = Deploying("update: rolling", "deploy: web").deployment("running").stop_oldest().start_version(1)
    assert not history.wait(2).judge.settled
    assert history.deployment("successful").finish().found() == set()


def test_a_task_of_the_old_version_is_a_finding_whatever_nomad_says():
    history = Deploying("update: rolling", "deploy: web").deployment("successful").finish()
    assert history.found() == JOB
    assert "still runs the other one" in history.message()


def test_a_deployment_that_never_ends_is_a_finding():
    history = Deploying("update: rolling", "deploy: web").stop_oldest().start_version(1)
    assert history.deployment("running", description="Deployment is running").finish().found() == JOB
    assert "should have ended (Deployment is running)" in history.message()


def test_healthy_canaries_end_a_deploy_step_and_not_a_promote_step():
    history = Deploying("update: canary", "deploy: web, promote: web").start_version(1)
    assert history.deployment("running", awaits_promotion=True).settle().found() == set()
    assert history.finish().found() == JOB


@pytest.mark.parametrize(("status", "found"), [("failed", set()), ("successful", JOB)])
def test_a_broken_version_must_fail_its_deployment(status, found):
    history = Deploying("update: rolling", "{deploy: web, broken: true, expect: failed}")
    assert history.deployment(status).finish().found() == found


@pytest.mark.parametrize(("revision", "found"), [(0, set()), (1, JOB)])
def test_an_automatic_revert_must_bring_the_earlier_version_back(revision, found):
    history = Deploying("update: {auto_revert: true}", "{deploy: web, broken: true, expect: reverted}")
    assert history.stop_oldest().start_version(revision).deployment("failed").finish().found() == found


def test_a_dispatch_that_launches_nothing_is_a_finding():
    history = Deploying("type: batch, parameterized: true", "dispatch: web").finish()
    assert history.found() == JOB
    assert "launched should run" in history.message()


def test_a_batch_job_that_goes_on_after_finish_is_a_finding():
    assert Deploying("type: batch, keeps_running: true", "finish: web").finish().found() == JOB
    assert Deploying("type: batch, keeps_running: true", "finish: web").stop_oldest().finish().found() == set()


def test_settle_waits_for_an_allocation_that_is_stopping():
    history = Deploying("count: 1", "settle: all")
    history.update(history.running("web")[0], desired="stop")
    assert not history.wait(5).judge.settled
    (alloc,) = history.allocs.values()
    history.update(alloc, status="complete")
    del history.tasks[alloc.id]
    history.clean_up(alloc)
    assert history.finish().found() == set()


def test_a_stand_in_task_must_read_its_own_mark():
    history = History("steps: [run: web]").play(1)
    submitted = history.judge.state.now.jobs["default/web"]
    marked = tuple(each.model_copy(update={"marked": True}) for each in submitted.requests)
    fresh = History("steps: [run: web]").begin().act()
    fresh.add(records.JobSubmitted(job="default/web", count=1, requests=marked, writes=False))
    fresh.files.clear()
    assert fresh.finish().found() == {("data", "lost", "default/data")}
