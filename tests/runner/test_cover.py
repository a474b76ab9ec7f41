from mountproof.build import Build
from mountproof.plan.planner import make_plan
from mountproof.runner.case import Case
from mountproof.runner.cover import covering_most_first
from mountproof.runner.shards import split_by_scenario
from tests.histories import scenario

OLD, NEW = (Build(spec=each, version=each, sha256=each, source="path", path=each) for each in ("1.7.7", "1.9.7"))
STEPS = {"a": "run: web, stop: web", "a-again": "run: web, stop: web", "b": "run: web, drain: client-1"}


def cases():
    return [
        Case(
            make_plan(scenario(f"steps: [{steps}]", name=name), "single", (each.version,), None),
            (each,),
            f"{name}/{each.version}",
        )
        for name, steps in STEPS.items()
        for each in (NEW, OLD)
    ]


def test_a_case_that_adds_nothing_goes_last_and_an_origin_goes_just_before_its_candidate():
    order = [case.dir for case in covering_most_first(cases(), NEW.sha256)]
    assert order == ["a/1.7.7", "a/1.9.7", "b/1.7.7", "b/1.9.7", "a-again/1.7.7", "a-again/1.9.7"]


def test_a_scenario_that_has_not_run_goes_before_another_is_run_again_on_mixed_versions():
    new = [case for case in cases() if case.builds == (NEW,)]
    mixed = Case(make_plan(new[-1].plan.scenario, "skewed", (NEW.version, OLD.version), None), (NEW, OLD), "mixed")
    assert covering_most_first([mixed, *new], NEW.sha256)[-1] is mixed


def first_of(*scenarios, seconds=None):
    alike = [Case(make_plan(each, "single", (NEW.version,), None), (NEW,), each.name) for each in scenarios]
    return covering_most_first(alike, NEW.sha256, seconds)[0].dir


def test_of_two_scenarios_that_look_alike_the_one_measured_as_shorter_goes_first():
    both = [scenario("steps: [run: web]", name=name) for name in ("slow+acl", "quick")]
    assert first_of(*both) == "slow+acl"
    assert first_of(*both, seconds={"slow": 90.0}) == "quick"


def test_a_fixed_bug_moves_a_scenario_forward_and_an_open_one_moves_it_back():
    def with_bug(name, client):
        bug = f"known_bugs: [{{description: Ours, checks: mounts, client: '{client}'}}]"
        return scenario("steps: [run: web]", bug, name=name)

    plain = scenario("steps: [run: web]", name="plain")
    assert first_of(plain, with_bug("fixed", "<1.8.0")) == "fixed"
    assert first_of(with_bug("open", ">=1.8.0"), plain) == "plain"


def test_an_error_code_that_no_other_scenario_injects_moves_a_scenario_forward():
    def failing(name, *codes):
        faults = ", ".join(f"fault: {{rpc: NodeStageVolume, error: {code}, times: 1}}" for code in codes)
        return scenario(f"steps: [{faults}, run: web]", name=name)

    assert first_of(failing("same", "INTERNAL", "INTERNAL"), failing("varied", "INTERNAL", "ABORTED")) == "varied"


def test_each_scenario_is_in_one_shard_and_a_swept_one_counts_for_more():
    assert sorted(map(sorted, split_by_scenario(cases(), {"a"}, 2))) == [["a"], ["a-again", "b"]]


def test_the_users_own_cases_and_one_upgrade_go_before_all():
    plan = make_plan(
        scenario("steps: [run: web]", "upgraded: []", name="a"), "upgrade", (OLD.version, NEW.version), "server-first"
    )
    new = [case for case in cases() if case.builds == (NEW,)]
    ordered = covering_most_first([*new, Case(plan, (OLD, NEW), "upgrade")], NEW.sha256, own={"a-again/1.9.7"})
    assert {case.dir for case in ordered[:2]} == {"a-again/1.9.7", "upgrade"}
