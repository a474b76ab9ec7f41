"""A trial runner that builds made-up histories, so that a search is tested in milliseconds."""

import contextlib
from pathlib import Path

from mountproof.build import Build
from mountproof.plan.matrix import Selection
from mountproof.report.folder import results_folder
from mountproof.runner.cases import make_cases, target_of
from mountproof.runner.options import RunOptions
from mountproof.runner.pool import Pool
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.steps import jobs
from mountproof.search.trials import Trial, TrialRunner
from tests.histories import History


def build(version):
    return Build(version, version, "conda-forge", version, Path(version))


def on(*versions):
    return Selection(paths=((target_of(build(versions[0])), target_of(build(versions[-1]))),))


def healthy(history):
    history.act()


def colliding(history):
    """Play a step as Nomad did before 1.8, when the staging path had no namespace in it."""
    match step := history.planned.step:
        case jobs.Run() if not history.running(step.job):
            history.start(step.job, namespaced=False)
        case jobs.Stop() if history.running(step.job):
            history.stop(step.job, namespaced=False)
        case _:
            history.act()


class Closable:
    def close(self):
        pass


class FakeTrialRunner(TrialRunner):
    """`act` plays each step. Each trial takes one second of the budget."""

    def __init__(self, folder, act, jobs=1, **options):
        def cases(loaded, selection):
            return make_cases([loaded], selection, build)

        super().__init__(Pool(Closable(), folder.path, RunOptions(), jobs=jobs), folder, cases, **options)
        self.act, self.tried = act, []

    @property
    def elapsed(self):
        return len(self.tried)

    def trial(self, case, enough=lambda judge: False):
        plan = case.plan
        text = scenario_text(plan.scenario.model_dump(mode="json", exclude_defaults=True))
        history = History(text, versions=plan.versions, order=plan.order, shape=plan.shape, name=plan.scenario.name)
        history.number = len(self.tried)
        self.tried.append(case)
        while not enough(history.judge) and history.begin().planned:
            self.act(history)
            history.settle()
        return Trial(case, history.settle().end().judge, {})


@contextlib.contextmanager
def fake_trial_runner(out, act, **options):
    with results_folder(out) as folder:
        yield FakeTrialRunner(folder, act, **options)
