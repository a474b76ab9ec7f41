import pytest

from mountproof.plan.planner import make_plan
from tests.histories import History, scenario
from tests.saved_runs import mountproof

SITE = "cluster: {clients: 2}\nvolumes: {data: {}}\njobs: {a: {volumes: [data]}, b: {volumes: [data]}}"


def teardown_of(steps):
    plan = make_plan(scenario(SITE, f"teardown: true\nsteps: [{steps}]"), "single", ["1.9.7"])
    return [plan.describe(planned) for planned in plan.steps if planned.phase == "teardown"]


@pytest.mark.parametrize(
    ("steps", "teardown"),
    [
        ("run: a, stop: a", []),
        ("run: a, {run: b, expect: blocked}", ["stop b", "stop a"]),
        ("run: a, fault: {rpc: Probe, delay: 1s}", ["heal all", "stop a"]),
        ("run: a, kill: client-1, kill: server-1", ["start server-1", "start client-1", "stop a"]),
        ("run: a, kill: client-1, purge_node: client-1", ["stop a"]),
        ("cli: version", []),
        ("run: a, cli: job run -", ["stop a", "stop_jobs all"]),
    ],
)
def test_a_teardown_undoes_what_the_steps_have_left(steps, teardown):
    assert teardown_of(steps) == teardown


def test_the_flag_adds_it_to_any_scenario(capsys, tmp_path):
    (tmp_path / "mine.yaml").write_text("jobs: {web: {}}\nsteps: [run: web]")
    for flags in ([], ["--teardown"]):
        assert mountproof("plan", str(tmp_path / "mine.yaml"), "--nomad", "1.9.7", *flags) == 0
        assert ("teardown:\n    2  stop web\n" in capsys.readouterr().out) == bool(flags)


def test_a_leak_at_the_teardown_is_a_finding():
    history = History("teardown: true\nsteps: [run: web]").play(1).begin()
    history.stop("web", unstage=False)
    assert history.finish().found() == {("mounts", "leaked", "default/data")}


@pytest.mark.parametrize(("teardown", "left"), [("false", ("default/web",)), ("true", ())])
def test_the_result_names_the_jobs_whose_release_was_not_judged(teardown, left):
    assert History(f"teardown: {teardown}\nsteps: [run: web]").finish().result().coverage.left_running == left
