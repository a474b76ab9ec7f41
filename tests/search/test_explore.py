from textwrap import dedent

import pytest

from mountproof.bugs import attribution
from mountproof.results.run import read_results
from mountproof.scenario.document import Document
from mountproof.scenario.load import load_scenario
from mountproof.scenario.steps import jobs
from mountproof.search.explore.exploration import Exploration
from tests.search.fake_trials import colliding, fake_trial_runner, healthy, on

SETUP = """
    volumes:
      team-a/data: {access: multi-node-multi-writer}
      team-b/data: {access: multi-node-multi-writer}
      own: {}
    jobs: {team-a/app: {volumes: [data]}, team-b/app: {volumes: [data]}, db: {volumes: [own]}}
"""
COLLIDES = "[run: db, run: team-a/app, stop: db, run: team-b/app, stop: team-a/app]"
COLLIDES_TOO = "[run: team-b/app, restart: client-1, run: team-a/app]"
LEAKS = "[run: team-a/app, run: db, restart: server-1, stop: team-a/app, stop: db]"
PASSES = "[run: db, stop: db]"


def walks(*given):
    """Then ones that pass, for as long as there is time."""
    given = iter(given)
    while True:
        yield Document(dedent(SETUP) + f"steps: {next(given, PASSES)}", "walk.yaml").data


def faulty(history):
    """The collision, and a leak after a restart of the server that no catalogue has."""
    step = history.planned.step
    if isinstance(step, jobs.Stop) and history.judge.state.agent_started["server-1"] > 1_000_000:
        history.stop(step.job, unstage=not step.job.endswith("db"), namespaced=False)
    else:
        colliding(history)


def explore(out, act, *given, budget=24, **options):
    with fake_trial_runner(out, act, budget=budget, **options) as runner:
        exploration = Exploration(runner, on("1.7.7"), walks(*given))
        exploration.run()
    return exploration


def saved(out):
    return {path.stem: [s.describe() for s in load_scenario(path).steps] for path in (out / "findings").glob("*")}


def test_findings_are_grouped_shrunk_and_saved_and_the_new_one_stands_first(tmp_path):
    new, known = explore(tmp_path, faulty, COLLIDES, COLLIDES_TOO, LEAKS, budget=80).reproducers
    assert (new.known, new.walks) == (None, ["walk-3"])
    assert (known.known.id, sorted(known.walks)) == ("18741", ["walk-1", "walk-2"])
    assert saved(tmp_path)[new.name] == ["run db", "restart server-1", "stop db"]
    assert sorted(saved(tmp_path)[known.name]) == ["run team-a/app", "run team-b/app"]
    assert len(saved(tmp_path)) == 2
    results = read_results(tmp_path)
    assert {case.scenario for case in results.cases if case.verdict == "fail"} >= {new.name, known.name, "walk-1"}
    assert results.missing == ()


def test_it_finds_the_same_with_no_catalogue(tmp_path, monkeypatch):
    monkeypatch.setattr(attribution, "RECOGNISERS", {})
    (reproducer,) = explore(tmp_path, colliding, COLLIDES).reproducers
    assert (reproducer.rule, reproducer.size, reproducer.known) == ("isolation/wrong-volume", 2, None)


def test_a_faultless_cluster_gives_nothing(tmp_path):
    exploration = explore(tmp_path, healthy, COLLIDES, LEAKS, budget=3)
    assert (exploration.reproducers, exploration.steps) == ([], 12)
    assert sorted(path.name for path in (tmp_path / "walks").iterdir()) == [f"walk-{n}.yaml" for n in (1, 2, 3)]


def test_an_interruption_keeps_what_was_found(tmp_path):
    def act(history):
        if history.number:
            raise KeyboardInterrupt
        colliding(history)

    with pytest.raises(KeyboardInterrupt):
        explore(tmp_path, act, COLLIDES)
    assert list(saved(tmp_path).values()) == [["run db", "run team-a/app", "stop db", "run team-b/app"]]
