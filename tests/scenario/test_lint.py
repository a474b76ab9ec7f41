import pytest

from mountproof.errors import BadInput
from tests.histories import scenario

HOLD = "fault: {rpc: NodeStageVolume, hold: gate}"
OLD, NEW = "{client: '<1.8'}", "{client: '>=1.8'}"


def refusal(*parts):
    with pytest.raises(BadInput) as raised:
        scenario(*parts)
    return str(raised.value)


def listed(steps):
    return "steps:\n" + "\n".join(f"  - {{{step}}}" for step in steps)


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (["run: wbe"], "the job `wbe` is not defined under `jobs`; did you mean `web`?"),
        (["expect_claims: {dta: 0}"], "the volume `dta` is not defined under `volumes`; did you mean `data`?"),
        (["restart: client-2"], "no node `client-2`"),
        (["drain: server-1"], "no client `server-1`"),
        (["expect_mounts: {client-2: []}"], "no client `client-2`"),
        (["heal: client1"], "no node `client1`"),
        (["detach: data, node: client-9"], "no client `client-9`"),
        (["fault: {rpc: Probe, delay: 1s, node: client-2}"], "no client `client-2`"),
        (["fault: {rpc: DeleteVolume, delay: 1s, volume: x}"], "the volume `x` is not defined"),
        (["fault: {rpc: Probe, delay: 1s, volume: data}"], "Probe names no volume"),
        (["expect_calls: {rpc: DeleteSnapshot, volume: data, count: 0}"], "DeleteSnapshot names no volume"),
        (["expect_calls: {rpc: Probe, count: 1, at_least: 2}"], "`at_least` can't go with `count`"),
        (["delete: data", "fault: {rpc: NodeStageVolume, delay: 1s, volume: data}"], "does not exist yet"),
        (["run: web, id: a", "stop: web, id: a"], "another step has the id `a`"),
        (["stop: web"], "has not been run"),
        (["save_snapshot: first", "restore_snapshot: frist"], "has saved `frist`; did you mean `first`?"),
        (["run: web", "stop: web", "restart_job: web"], "is not running"),
        (["start: client-1"], "`start` follows `kill`"),
        (["kill: client-1", "restart: client-1"], "was killed"),
        (["lose: client-1", "lose: client-1"], "is lost already"),
        (["drain: leader"], "no client `leader`"),
        (["kill: client of wbe"], "the job `wbe` is not defined"),
        (["kill: client of web"], "`web` has not been run, so it has no client"),
        (["kill: leader", "run: web"], "a leader"),
        (["upgrade: leader"], "name one by its number"),
        (["kill: leader", "upgrade: server-1"], "`leader` was killed, and may be server-1"),
        (["expect_log: {contains: x, node: server-2}"], "no node `server-2`"),
        (["expect_log: {contains: x, count: 1, at_least: 2}"], "`at_least` can't go with `count`"),
        (["cli: status, policy: x"], "add `cluster: {acl: true}`"),
        (["cli: status, keep: {other: x}", "cli: 'status {{ kept.id }}'"], "there is no `id`"),
        (["cli: status, keep: {id: '('}"], "is not a regular expression"),
        (["cli: status, keep: {id: x}, wait: false"], "`keep` needs the answer"),
        (["api: GET /v1/nodes, keep: {n: lenght(@)}"], "there is no function `lenght`"),
        (["undrain: client-1"], "is not drained"),
        (["purge_node: client-1"], "`kill` or `cut` it first"),
        (["heal: client-1"], "is not cut off"),
        (["kill: server-1", "run: web"], "a leader"),
        (["delete: data", "snapshot: data"], "does not exist here"),
        (["redeploy_plugin: controller"], "layout: split"),
        (["release: gate"], "no call is held at `gate`"),
        ([HOLD, "release: gate", "expect_held: gate"], "no call is held at `gate`"),
        ([HOLD, "heal: all", HOLD], "never released"),
        (["cli: nomad status"], "the arguments that follow `nomad`"),
        (['cli: "status \'web"'], "No closing quotation"),
        (["cli: status, version: 1.10"], "`1.10` is not a whole version"),
        (["cli: 'status {{ allocs.wbe[0].id }}'"], "did you mean `web`?"),
        (["api: PUT /v1/jobs, body: {Meta: [1.10]}"], "`1.10` would be the number 1.1"),
        (["api: GET /v1/jobs, expect: {json: {Version: 1.10}}"], "`1.10` would be the number 1.1"),
        (["expect_calls: {rpc: Probe, request: {v: 1.10}}"], "`1.10` would be the number 1.1"),
    ],
)
def test_the_last_of_these_steps_is_refused(steps, said):
    message = refusal(listed(steps))
    assert message.startswith(f"example.yaml:{len(steps) + 1}: ")
    assert said in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("jobs: {web: {volumes: [dta]}}", "did you mean `data`?"),
        ("jobs: {a/web: {volumes: [data]}}", "the volume `a/data` is not defined"),
        ("jobs: {web: {volumes: [data], per_alloc: true}}", "the volume `data[0]` is not defined"),
        ("jobs: {web: {node: client-2}}", "no client `client-2`"),
        ("jobs: {mountproof-node: {}}", "`mountproof-`"),
        ("plugin: {topology: {client-2: {rack: a}}}", "no client `client-2`"),
        ("plugin: {layout: split, controllers: 2}", "a client of its own"),
        ("known_bugs: [{description: x, checks: data, at: swep}]", "did you mean `sweep`?"),
    ],
)
def test_definitions_that_name_what_is_not_there(text, said):
    message = refusal("volumes: {data: {}}\nsteps: [{gc: force, id: sweep}]", text)
    assert message.startswith("example.yaml:3: ")
    assert said in message


def test_scaling_needs_a_volume_for_each_allocation():
    definitions = "volumes: {'data[0]': {}}\njobs: {web: {volumes: [data], per_alloc: true}}"
    assert "5: the volume `data[1]`" in refusal(definitions, listed(["run: web", "scale: web, count: 2"]))


def test_a_misspelt_gate_leaves_its_hold_unreleased():
    held, misspelt = refusal(listed([HOLD, "release: gaet"])).splitlines()
    assert held.startswith("example.yaml:2: the hold is never released")
    assert "did you mean `gate`?" in misspelt


def test_a_release_that_may_be_dropped_does_not_count():
    assert "never released" in refusal(listed([HOLD, f"release: gate, when: {OLD}"]))


@pytest.mark.parametrize(
    "steps",
    [
        [HOLD, "heal: all"],
        [f"{HOLD}, when: {OLD}", f"release: gate, when: {OLD}"],
        [HOLD, f"release: gate, when: {OLD}", f"release: gate, unless: {OLD}"],
        [f"kill: client-1, when: {OLD}", f"kill: client-1, when: {NEW}", "start: client-1"],
        [f"kill: server-1, when: {OLD}", f"run: web, when: {NEW}"],
        ["delete: data", "snapshot: data, expect: refused", "create: data", "snapshot: data"],
        ["delete: data", "fault: {rpc: CreateVolume, delay: 1s, volume: data}", "create: data"],
        ["api: PUT /v1/jobs, body: [1.0, 1.25, '1.10']"],
    ],
)
def test_steps_that_make_sense_are_accepted(steps):
    assert len(scenario(listed(steps)).steps) == len(steps)


def test_a_scenario_that_would_prove_nothing_is_refused():
    assert "no steps" in refusal("description: nothing")


def test_a_flood_of_errors_is_cut_short():
    lines = refusal(listed(f"run: job-{number}" for number in range(200))).splitlines()
    assert (len(lines), lines[-1]) == (21, "and more")


@pytest.mark.parametrize(
    ("volumes", "said"),
    [
        ("a: {}, b: {shares: c}", "shares: the volume `c` is not defined"),
        ("a: {shares: a}", "`a` has no storage of its own"),
        ("a: {later: true}, b: {shares: a}", "`a` is made `later`, so this volume must be too"),
    ],
)
def test_a_volume_can_share_only_storage_that_is_there(volumes, said):
    assert said in refusal(f"volumes: {{{volumes}}}", "steps: [gc: force]")
