from pathlib import Path

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from mountproof.errors import BadInput
from mountproof.plan.model import Plan
from mountproof.plan.planner import format_plan, make_plan
from mountproof.scenario.vocabulary import role_of
from tests.histories import scenario

STEPS = """
    steps:
      - run: web
    mixed:
      - stop: web
      - {run: web, id: again}
      - expect_mounts: {client-1: [staging/default/data/*, per-alloc/*/data/*]}
        when: {client: ">=1.8"}
    upgraded:
      - stop: web
      - {expect_claims: {data: 0}, unless: {order: server-first}}
"""
VERSIONS = ["1.5.6", "1.7.7", "1.9.7", "1.11.3"]
GOLDEN = {
    "client-first": ("", VERSIONS[1:3], "client-first"),
    "server-first": ("", VERSIONS[1:3], "server-first"),
    "interleaved": ("servers: 3, clients: 2", VERSIONS[1:3], "interleaved"),
    "three-servers": ("servers: 3, clients: 2", VERSIONS[1:3], "server-first"),
    "drain": ("clients: 2, upgrade: drain", VERSIONS[1:3], "client-first"),
    "via": ("", VERSIONS[:3], "client-first"),
}


@pytest.mark.parametrize("name", GOLDEN)
def test_golden_plans(name):
    cluster, versions, order = GOLDEN[name]
    plan = make_plan(scenario(f"cluster: {{{cluster}}}", STEPS), "upgrade", versions, order)
    assert format_plan(plan) == (Path(__file__).parent / "golden" / f"{name}.txt").read_text(encoding="utf-8")


@given(
    servers=st.sampled_from([1, 3, 5]),
    clients=st.integers(1, 4),
    way=st.sampled_from(["in-place", "drain"]),
    versions=st.lists(st.sampled_from(VERSIONS), min_size=2, max_size=4),
    order=st.sampled_from(["client-first", "server-first", "interleaved"]),
)
def test_every_node_takes_every_hop_once_and_in_its_turn(servers, clients, way, versions, order):
    loaded = scenario(f"cluster: {{servers: {servers}, clients: {clients}, upgrade: {way}}}", STEPS)
    plan = make_plan(loaded, "upgrade", versions, order)
    assert [planned.number for planned in plan.steps] == list(range(1, len(plan.steps) + 1))
    assert Plan.model_validate_json(plan.model_dump_json()) == plan
    builds, hops = plan.first_builds, []
    for planned in plan.steps:
        if planned.step.key == "upgrade":
            assert planned.build == builds[planned.step.node] + 1 == min(builds.values()) + 1
            assert planned.leader_last == (servers > 1 and role_of(planned.step.node) == "server")
            builds[planned.step.node] = planned.build
        elif planned.step.id == "again":
            hops.append(planned.hop)
            ahead = {node for node, build in builds.items() if build > planned.hop}
            assert set() < ahead < set(builds)
            assert order == "interleaved" or ahead == set(loaded.cluster.names(order.removesuffix("-first")))
        elif planned.phase == "upgraded":
            assert set(builds.values()) == {len(versions) - 1}
    assert hops == list(range(len(versions) - 1))


def described(text, order="client-first", shape="upgrade"):
    plan = make_plan(scenario(text), shape, ["1.7.7", "1.9.7"], order)
    return [plan.describe(planned) for planned in plan.steps]


def test_a_node_that_mixed_rolls_back_is_on_the_new_build_for_upgraded():
    assert described("mixed: [downgrade: client-1]\nupgraded: [run: web]") == [
        "upgrade client-1 to 1.9.7",
        "downgrade client-1 to 1.7.7",
        "upgrade server-1 to 1.9.7",
        "upgrade client-1 to 1.9.7",
        "run web",
    ]


def test_a_node_that_the_scenario_upgrades_itself_is_not_upgraded_again():
    assert described("steps: [upgrade: server-1]\nmixed:") == ["upgrade server-1 to 1.9.7", "upgrade client-1 to 1.9.7"]


def test_after_a_drain_jobs_are_submitted_again_at_the_count_that_they_had():
    steps = described("cluster: {upgrade: drain}\nsteps: [run: web, {scale: web, count: 2}]\nmixed:")
    assert steps[4:6] == ["undrain client-1", "scale web (count: 2)"]


def test_conditions_see_the_server_and_the_client_of_a_skewed_case():
    text = "steps: [{run: web, when: {server: '<1.8', client: '>=1.8'}}, {gc: force, when: {from: '>=1'}}]"
    assert described(text, None, "skewed") == ["run web"]


def test_a_cli_step_runs_the_build_that_it_names_or_the_servers():
    steps = "[cli: status, {cli: status, version: old}, {cli: status, version: new}, {cli: status, version: 1.4.9}]"
    plan = make_plan(scenario(f"mixed: {steps}"), "upgrade", ["1.7.7", "1.9.7"], "server-first")
    assert [plan.version(each.build) for each in plan.steps[1:-1]] == ["1.9.7", "1.7.7", "1.9.7", "1.4.9"]


def test_a_step_is_described_in_one_line():
    assert "\n" not in described('steps: [{cli: "job run -\\n", stdin: "a\\nb"}]', None)[0]


def test_a_step_that_makes_no_sense_once_another_is_dropped_is_refused():
    with pytest.raises(BadInput, match=r"example on 1\.7\.7 .*step 1, stop web: `web` has not been run"):
        described("steps: [{run: web, when: {client: '>=1.8'}}, stop: web]\nmixed:")


ranges = st.builds("'{}{}'".format, st.sampled_from(["<", ">=", "==", "!="]), st.sampled_from(VERSIONS))
conditions = st.builds("{}: {}".format, st.sampled_from(["client", "server", "from", "to"]), ranges)
ORDERS = ["client-first", "server-first", "interleaved"]


@given(
    phases=st.fixed_dictionaries(dict.fromkeys(["steps", "mixed", "upgraded"], st.lists(conditions, max_size=3))),
    clients=st.integers(1, 3),
    versions=st.lists(st.sampled_from(VERSIONS), min_size=2, max_size=4),
    order=st.sampled_from(ORDERS),
)
def test_of_when_and_unless_exactly_one_is_taken_and_the_steps_keep_their_order(phases, clients, versions, order):
    def pairs(phase):
        step = "{{gc: force, id: {}-{}-{key}, {key}: {{{}}}}}"
        numbered = enumerate(phases[phase])
        return ", ".join(step.format(phase, at, each, key=key) for at, each in numbered for key in ("when", "unless"))

    loaded = scenario(f"cluster: {{clients: {clients}}}", *(f"{phase}: [{pairs(phase)}]" for phase in phases))
    taken = [each.step.id for each in make_plan(loaded, "upgrade", versions, order).steps if each.step.id]
    turns = ["steps", *["mixed"] * (len(versions) - 1), "upgraded"]
    assert [each.rpartition("-")[0] for each in taken] == [
        f"{phase}-{at}" for phase in turns for at in range(len(phases[phase]))
    ]


MOVES = [f"{key}: client-{n}" for key in ("kill", "start", "drain", "undrain", "cut", "downgrade") for n in (1, 2)]
MOVES += ["run: web", "stop: web", "{scale: web, count: 2}", "heal: all", "upgrade: server-1", "downgrade: server-1"]


@settings(max_examples=150)
@given(
    mixed=st.lists(st.sampled_from(MOVES), max_size=3),
    way=st.sampled_from(["in-place", "drain"]),
    versions=st.lists(st.sampled_from(VERSIONS), min_size=2, max_size=3),
    order=st.sampled_from(ORDERS),
)
def test_whatever_mixed_does_a_plan_ends_with_every_node_on_the_last_build(mixed, way, versions, order):
    text = f"cluster: {{clients: 2, upgrade: {way}}}\nsteps: [run: web]\nmixed: [{', '.join(mixed)}]"
    try:
        plan = make_plan(scenario(text), "upgrade", versions, order)
    except BadInput:
        reject()
    moves = {each.step.node: each.build for each in plan.steps if each.step.key in ("upgrade", "downgrade")}
    assert moves == dict.fromkeys(plan.scenario.cluster.nodes, len(versions) - 1)
