import pytest

from mountproof.errors import BadInput
from mountproof.plan.matrix import Selection, Target
from mountproof.plan.ordering import most_different_first
from mountproof.plan.planner import make_plan
from mountproof.runner.cases import CaseFolders
from mountproof.runner.sweeps import NotSwept, share_of, sweeps_of
from mountproof.scenario.document import Document
from mountproof.scenario.dump import text_of
from mountproof.scenario.load import find_scenarios, scenario_from
from mountproof.sweep import slots_of
from mountproof.sweep.points import ReferenceCall, between_steps, during_calls
from mountproof.sweep.reference import reference_calls
from tests.histories import History, scenario
from tests.saved_runs import mountproof

OLD, NEW = Target("1.7.7", "1.7.7", "old"), Target("1.9.7", "1.9.7", "new")
UPGRADE = Selection(paths=((OLD, NEW),))
HOLD = "{fault: {rpc: NodeUnstageVolume, hold: gate}}"


def reference(*parts):
    return make_plan(scenario("teardown: true", *parts), "single", ["1.7.7"])


def described(steps):
    return [step.describe() for step in steps]


def sweep_of(plain, selection=UPGRADE):
    (sweep,) = sweeps_of(plain, selection, ["steps"], CaseFolders(selection))
    return sweep


def test_the_first_role_is_upgraded_at_the_point_and_the_second_before_everything_is_stopped():
    swept = between_steps(reference("steps: [run: web, restart_alloc: web]"))
    plans = [slot.plan for slot in slots_of(swept, UPGRADE)]
    assert [(plan.point.name, plan.order) for plan in plans] == [
        (f"after-step-{number}", order) for number in (1, 2) for order in ("client-first", "server-first")
    ]
    assert described(each.step for each in plans[1].steps) == [
        "run web",
        "upgrade server-1",
        "restart_alloc web",
        "upgrade client-1",
        "stop web",
    ]


@pytest.mark.parametrize(
    ("steps", "points"),
    [
        ("run: web, stop: web", [1]),
        ("run: web, {expect_claims: {data: 1}}, api: GET /v1/nodes, cli: volume status data", [1]),
        ("run: web, {delete: data, expect: refused}, {fault: {rpc: DeleteVolume, delay: 1s}}", [1]),
        ("run: web, stop: web, run: web, stop: web, run: web", [1, 2]),
        ("run: web, restart: client-1, stop: web, run: web", [1, 2, 3]),
        ("run: web, api: PUT /v1/system/gc, cli: system gc", [1, 2, 3]),
        (f"run: web, {HOLD}, stop: web, expect_held: gate, release: gate", [1, 3, 4]),
        ("run: web, {fault: {rpc: Probe, error: INTERNAL}}, gc: force, heal: all", [1, 4]),
    ],
)
def test_each_state_is_one_point(steps, points):
    assert [each.point.step for each in between_steps(reference(f"steps: [{steps}]"))] == points


def test_a_point_at_which_the_upgrade_would_start_a_killed_agent_is_left_out_for_that_order_alone():
    swept = between_steps(reference("steps: [run: web, kill: client-1, start: client-1]"))
    assert [slot.plan.order for slot in slots_of(swept, UPGRADE) if slot.plan.point.step == 2] == ["server-first"]


def test_what_an_upgrade_would_falsify_is_not_expected_after_it():
    plan = reference("""
        known_bugs: [{description: Old, at: paths, checks: [mounts, expectation]}, {description: Due, checks: data}]
        steps:
          - run: web
          - {expect_mounts: {client-1: [staging/data/*, per-alloc/*/data/*]}, when: {client: "<1.8"}, id: paths}
          - expect_calls: {rpc: NodeStageVolume, count: 1}
          - expect_calls: {rpc: NodeUnstageVolume, count: 0}
          - {stop: web, wait: false}
          - {expect_allocs: {web: 1}, throughout: 2s}
          - gc: force
          - expect_claims: {data: 0}
    """)
    calm, racing, _ = (each.scenario for each in between_steps(plan))
    assert described(calm.mixed[:2]) == [
        "expect_calls {rpc: NodeStageVolume}",
        "expect_calls {rpc: NodeUnstageVolume, count: 0}",
    ]
    assert "expect_allocs" in [step.key for step in calm.mixed]
    assert described(racing.mixed) == ["gc force", "expect_claims data: 0"]
    assert [(bug.at, bug.checks, bug.sometimes) for bug in calm.known_bugs] == [
        (None, ("mounts", "continuity/mount-changed"), True),
        (None, ("data",), True),
    ]


@pytest.mark.parametrize(
    ("rule", "added"), [("mounts/staging-missing", True), ("mounts", True), ("mounts/leaked", False)]
)
def test_a_known_bug_that_takes_a_mount_away_also_explains_that_the_mount_did_not_outlive_the_upgrade(rule, added):
    plan = reference(f"known_bugs: [{{description: Old, checks: {rule}}}]", "steps: [run: web]")
    assert ("continuity/mount-changed" in between_steps(plan)[0].scenario.known_bugs[0].checks) is added


def test_each_call_of_the_reference_run_is_held_before_and_after_its_effect_and_its_step_is_seen_through():
    history = History("steps: [run: web]", "teardown: true").finish()
    swept = during_calls(history.plan, reference_calls(history.records))
    rpcs = ["ControllerPublish", "NodeStage", "NodePublish", "NodeUnpublish", "NodeUnstage", "ControllerUnpublish"]
    assert [(each.point.rpc, each.point.after) for each in swept] == [
        (f"{rpc}Volume", after) for rpc in rpcs for after in (False, True)
    ]
    last = swept[-1].scenario
    assert described((*last.steps, *last.mixed)) == [
        "run web",
        "fault {rpc: ControllerUnpublishVolume, volume: data, hold: mountproof-sweep, times: 1, after: true}",
        "stop web (wait: false)",
        "expect_held mountproof-sweep",
        "release mountproof-sweep",
        "expect_done mountproof-swept",
    ]


def test_a_point_has_the_step_number_of_its_own_case_and_keeps_its_name():
    plan = reference("steps: [{gc: force, unless: {order: server-first}}, run: web]")
    held = during_calls(plan, [ReferenceCall(2, "NodeStageVolume", "default/data")])[0]
    plans = [slot.plan for slot in slots_of([between_steps(plan)[-1], held], UPGRADE)]
    assert [(each.point.name, each.point.text) for each in plans] == [
        ("after-step-2", "after step 2 (run web)"),
        ("after-step-2", "after step 1 (run web)"),
        ("step-2-NodeStageVolume-data-before", "during NodeStageVolume of data in step 3, before it takes effect"),
        ("step-2-NodeStageVolume-data-before", "during NodeStageVolume of data in step 2, before it takes effect"),
    ]
    assert {each.steps[each.point.step - 1].step.key for each in plans} == {"run"}
    assert all(each.point.text in each.scenario.description for each in plans)


def test_a_call_that_failed_is_let_by_and_one_that_is_repeated_is_held_once():
    history = History("steps: [run: web]")
    history.begin().call("NodeStageVolume", code="UNAVAILABLE", staging_target_path="staging/default/data/rw")
    history.act().call("NodeStageVolume", staging_target_path="staging/default/data/rw")
    swept = during_calls(history.plan, reference_calls(history.finish().records))
    assert [each.scenario.steps[0].fault.skip for each in swept if each.point.rpc == "NodeStageVolume"] == [1, 1]


@pytest.mark.parametrize(("keep", "held"), [("true", 2), ("false", 1)])
def test_no_unmount_is_held_in_a_drain_that_stops_the_plugin(keep, held):
    plan = reference("cluster: {clients: 2}", f"steps: [run: web, {{drain: client-1, keep_plugin: {keep}}}]")
    calls = [ReferenceCall(2, rpc, "default/data") for rpc in ("NodeStageVolume", "NodeUnpublishVolume")]
    assert [each.point.rpc for each in during_calls(plan, calls)[::2]] == [each.rpc for each in calls[:held]]


def test_a_known_bug_of_a_request_that_is_made_again_holds_from_the_first_try():
    plan = reference("steps: [run: web, {expand: data, to: 2GiB, id: grow}]")
    swept = during_calls(plan, [ReferenceCall(2, "NodeExpandVolume", "default/data")])[0].scenario
    assert (swept.steps[2].id, swept.mixed[1].id) == ("grow", None)


def test_the_end_of_an_interrupted_step_has_the_step_s_own_time():
    plan = reference("steps: [{run: web, within: 12s}]")
    swept = during_calls(plan, [ReferenceCall(1, "NodeStageVolume", "default/data")])[0].scenario
    assert (swept.mixed[1].key, swept.mixed[1].within) == ("expect_done", 12)


def test_a_request_that_the_restart_cuts_off_may_get_any_answer_and_is_made_again():
    plan = reference("steps: [run: web, {expand: data, to: 2GiB}]")
    swept = during_calls(plan, [ReferenceCall(2, "NodeExpandVolume", "default/data")])[0].scenario
    assert (swept.steps[2].expect, swept.steps[2].wait, swept.mixed[1]) == ("any", False, plan.scenario.steps[1])


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ("steps: [run: web]\nupgraded: []", "its own upgrades"),
        ("steps: [run: web, cli: job stop mountproof-monolith]", "changes the plugin's jobs"),
        ("steps: [run: web]\nrequires: {client: '<1.8'}", "it requires client <1.8"),
        ("steps: [api: GET /v1/nodes]", "no two steps"),
    ],
)
def test_a_scenario_that_cannot_be_swept_is_skipped_with_the_reason(parts, reason):
    assert reason in sweep_of(scenario(parts)).reference.slot.skip


@pytest.mark.parametrize("selection", [Selection(skewed=(OLD, NEW)), Selection(paths=((OLD, OLD, NEW),))])
def test_a_sweep_takes_one_upgrade(selection):
    with pytest.raises(BadInput, match="--from and --to"):
        sweep_of(scenario("steps: [run: web]"), selection)


def catalogue_points():
    for loaded in find_scenarios([]):
        sweep = sweep_of(loaded.scenario)
        try:
            yield from [] if sweep.reference.slot.skip else sweep.points(None)[-1:]
        except NotSwept:
            continue


def test_the_scenario_of_a_point_loads_again_as_the_same_scenario():
    scenarios = [case.slot.plan.scenario for case in catalogue_points()]
    assert len(scenarios) > 50
    for each in scenarios:
        assert scenario_from(Document(text_of(each), "x.yaml"), name="x").model_dump_json() == each.model_dump_json()


@pytest.mark.parametrize("loaded", find_scenarios([]), ids=lambda loaded: loaded.scenario.name)
def test_a_call_can_be_held_in_each_kind_of_step_that_a_scenario_takes(loaded):
    restarts = Selection(paths=((NEW, NEW),), orders=("client-first",))
    slot = sweep_of(loaded.scenario, restarts).reference.slot
    steps = [] if slot.skip else [each for each in slot.plan.steps if each.step.changes_cluster]
    numbers = {(each.step.key, each.step.within): each.number for each in steps}.values()
    calls = [
        ReferenceCall(each, "NodeStageVolume", name) for each in numbers for name in list(loaded.scenario.volumes)[:1]
    ]
    for each in (case.plan.scenario for case in slots_of(during_calls(slot.plan, calls)[::2], restarts)):
        assert scenario_from(Document(text_of(each), "x.yaml"), name="x").model_dump_json() == each.model_dump_json()


def test_the_shards_have_each_case_once():
    cases = sweep_of(scenario("steps: [run: web, gc: force, restart: server-1, stop: web]")).points(None)
    shares = [share_of(cases, index, 4) for index in (1, 2, 3, 4)]
    assert sorted(case.dir for share in shares for case in share) == sorted(case.dir for case in cases)
    assert sorted(map(len, shares)) == [1, 1, 2, 2]


def test_a_case_like_one_that_has_been_taken_goes_after_one_that_is_not():
    def first_point(name, steps):
        return sweep_of(scenario(f"steps: [{steps}]", name=name)).points(None)[0].slot.plan

    plans = [first_point("a", "run: web"), first_point("twin", "run: web"), first_point("b", "gc: force, run: web")]
    assert [each.scenario.name for each in most_different_first(plans, lambda plan: plan)][2] == "twin"
    assert most_different_first(plans[1:], lambda plan: plan, after=plans[:1])[0].scenario.name == "b"


def test_a_budget_reaches_a_simple_scenario_before_the_second_point_of_one_that_does_much():
    def points(name, steps):
        return [case.slot.plan for case in sweep_of(scenario(f"steps: [{steps}]", name=name)).points(None)]

    rich = points("rich", "run: web, restart: client-1, kill_plugin: client-1, gc: force, restart: server-1")
    ordered = most_different_first([*rich, *points("simple", "run: web")], lambda plan: plan)
    assert {each.scenario.name for each in ordered[:2]} == {"rich", "simple"}


def test_plan_lists_the_cases_and_refuses_a_scenario_that_has_none(capsys):
    assert mountproof("plan", "plain-workload", "--from", "1.7.7", "--to", "1.9.7", "--sweep", "steps") == 0
    assert capsys.readouterr().out.splitlines() == [
        "plain-workload  1.7.7 → 1.9.7, client-first, after step 1 (run web)",
        "plain-workload  1.7.7 → 1.9.7, server-first, after step 1 (run web)",
        "2 cases",
    ]
    assert mountproof("plan", "live-upgrade", "--nomad", "1.9.7", "--sweep", "calls") == 2
    assert "live-upgrade can't be swept: it places its own upgrades" in capsys.readouterr().err
