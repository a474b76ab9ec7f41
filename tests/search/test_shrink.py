from pathlib import Path
from textwrap import dedent

import pytest

from mountproof.scenario.document import Document
from mountproof.scenario.load import Loaded
from mountproof.scenario.steps import jobs, nodes, plugin
from mountproof.search.explore.reproducers import primary_findings
from mountproof.search.shrink.parts import Original
from mountproof.search.shrink.shrinker import REQUIRED_REPRODUCTIONS, Shrinker
from tests.histories import COLLISION
from tests.search.fake_trials import colliding, fake_trial_runner, healthy, on

BURIED = (Path(__file__).parent / "buried.yaml").read_text()
SHARED = """
    volumes: {data: {access: multi-node-multi-writer}, other: {}}
    jobs: {a: {volumes: [data]}, b: {volumes: [data]}, c: {volumes: [other]}}
"""


def shrink(tmp_path, text, act, *, selection=None, control=None, **options):
    with fake_trial_runner(tmp_path / "out", act, **options) as runner:
        original = Original(Document(dedent(text), "long.yaml").data, tmp_path / "long.yaml")
        trials = runner.try_all(runner.cases(Loaded(original.scenario, "long.yaml"), selection or on("1.7.7")))
        trial = next(each for each in trials if each.judge.findings)
        shrinker = Shrinker(
            runner, original, trial, primary_findings(trial.judge)[0], argument="short.yaml", control=control
        )
        runner.drive(shrinker.next_task)
    return shrinker, runner


def steps(shrinker):
    return [step.describe() for step in shrinker.best.variant.steps.values()]


def leaking(when):
    """A stop leaves the staging mount behind, if `when` says so of the history."""

    def act(history):
        if isinstance(step := history.planned.step, jobs.Stop) and history.running(step.job) and when(history):
            history.stop(step.job, unstage=False)
        else:
            history.act()

    return act


def took(history, kind):
    return any(isinstance(each.step, kind) for each in history.plan.steps[: history.planned.number])


@pytest.mark.parametrize("width", [1, 4])
def test_a_buried_collision_comes_down_to_its_two_jobs_on_one_client(tmp_path, width):
    shrinker, runner = shrink(tmp_path, BURIED, colliding, jobs=width)
    assert steps(shrinker) == ["run team-a/app", "run team-b/app"]
    assert shrinker.best.variant.data["jobs"] == {name: {"volumes": ["data"]} for name in ("team-a/app", "team-b/app")}
    assert list(shrinker.best.variant.data) == ["description", "volumes", "jobs", "steps"]
    assert shrinker.minimal
    assert shrinker.again == "mountproof run short.yaml --nomad 1.7.7"
    assert len(runner.tried) < 25


def test_a_step_that_the_finding_needs_stays_though_it_names_no_volume(tmp_path):
    text = (
        SHARED + "    steps: [run: c, run: a, restart: server-1, restart: client-1, stop: c, run: b, stop: b, stop: a]"
    )

    def restarted(history):
        return history.planned.step.job.endswith("a") and history.judge.state.agent_started["client-1"] > 1_000_000

    shrinker, _ = shrink(tmp_path, text, leaking(restarted))
    assert steps(shrinker) == ["run a", "restart client-1", "stop a"]


def test_a_minimal_scenario_stays_as_it_is_and_is_shown_to_repeat(tmp_path):
    shrinker, _ = shrink(tmp_path, COLLISION, colliding)
    assert (len(steps(shrinker)), shrinker.minimal, shrinker.best.reproduced) == (2, True, REQUIRED_REPRODUCTIONS)


def test_an_upgrade_that_the_finding_does_not_need_goes(tmp_path):
    text = COLLISION.replace("steps: [run: team-a/app, {", "steps: [run: team-a/app]\n    upgraded: [{")
    shrinker, _ = shrink(tmp_path, text, colliding, selection=on("1.6.3", "1.7.7"))
    assert not shrinker.best.variant.scenario.is_upgrade
    assert shrinker.again.endswith("--nomad 1.6.3")


def test_an_upgrade_that_it_needs_stays_with_its_order(tmp_path):
    text = SHARED + "    steps: [run: c, run: a]\n    mixed: [stop: a, run: b]\n    upgraded: [stop: b]"
    act = leaking(lambda history: took(history, nodes.Upgrade) and history.plan.order == "server-first")
    shrinker, _ = shrink(tmp_path, text, act, selection=on("1.7.7", "1.9.7"))
    assert steps(shrinker) == ["run a", "stop a"]
    assert shrinker.again.endswith("--from 1.7.7 --to 1.9.7 --order server-first")


def test_a_finding_that_will_not_repeat_is_said_to_be_one_before_every_cut_has_been_tried(tmp_path):
    shrinker, runner = shrink(tmp_path, BURIED, lambda history: (healthy if history.number else colliding)(history))
    assert shrinker.done
    assert not shrinker.minimal
    assert "won't repeat: it showed in 1 of" in shrinker.describe_confidence()
    assert len(runner.tried) < 10


def test_a_delay_that_makes_a_race_sure_is_kept(tmp_path):
    text = SHARED + "    steps: [run: c, run: a, fault: {rpc: NodeUnstageVolume, delay: 1s}, stop: a]"
    shrinker, _ = shrink(tmp_path, text, leaking(lambda history: took(history, plugin.Fault) or history.number % 2))
    assert any(step.startswith("fault") for step in steps(shrinker))
    assert shrinker.best.reliable


def test_when_the_time_runs_out_the_best_so_far_stands(tmp_path):
    shrinker, runner = shrink(tmp_path, BURIED, colliding, budget=2)
    assert len(runner.tried) == 2
    assert len(steps(shrinker)) < 19  # the step of the finding
    assert "no time to finish" in shrinker.describe_confidence()


def test_an_expectation_is_not_made_to_fail_by_dropping_what_meets_it(tmp_path):
    text = SHARED + "    steps: [run: c, run: a, expect_mounts: {client-1: [staging/*/other/*, staging/*/data/*, "
    text += "per-alloc/*/other/*, per-alloc/*/data/*]}]"

    def act(history):
        (colliding if history.plan.versions == ("1.7.7",) else healthy)(history)

    shrinker, _ = shrink(tmp_path, text, act, control=on("1.9.7"))
    assert steps(shrinker)[:2] == ["run c", "run a"]
