"""How a scenario declares host volumes, and when it gets a CSI plugin."""

import pytest

from mountproof.errors import BadInput
from mountproof.plan.planner import make_plan
from mountproof.scenario.profile import Profile
from mountproof.scenario.request_effects import deadline_of
from tests.histories import scenario

HOST = "volumes: {files: {host: static}, data: {host: mkdir}}\njobs: {web: {volumes: [files]}}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("volumes: {data: {host: static, later: true}}", "`later` does not go with `host: static`"),
        ("volumes: {data: {host: mkdir, secrets: {a: b}}}", "`secrets` does not go with `host: mkdir`"),
        ("volumes: {data: {nodes: client-1}}", "`nodes` does not go with a CSI volume"),
        ("volumes: {data: {host: fake, nodes: client-2}}", "the cluster has no client `client-2`"),
        ("volumes: {data: {host: fake, access: multi-node-multi-writer}}", "a host volume has no mode"),
        ("volumes: {data: {access: single-node-single-writer}}", "a CSI volume has no mode"),
        ("volumes: {data: {host: mkdir}, twin: {shares: data}}", "only CSI volumes share storage"),
        ("volumes: {data: {}}\njobs: {web: {volumes: [data], sticky: true}}", "`sticky` goes with a host volume"),
        (f"{HOST}steps: [delete: files]", "`delete` does not go with a volume that has `host: static`"),
        (f"{HOST}steps: [snapshot: data]", "`snapshot` does not go with"),
        (f"{HOST}steps: [expect_claims: {{files: 1}}]", "no claims on a static host volume"),
        (f"{HOST}steps: [{{reboot: server-1, wipe: state}}]", "`wipe` is for a client"),
        (f"{HOST}steps: [kill: server-1, wipe_servers: all]", "would keep its state"),
        (f"{HOST}steps: [{{drain: client-1, deadline: 1s, by_force: true}}]", "give only one of"),
        (f"{HOST}steps: [{{drain: client-1, deadline: 0s}}]", "write `by_force: true`"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(BadInput, match=r"example\.yaml:\d+: ") as error:
        scenario(text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "has_plugin"),
    [
        ("steps: [run: web, {drain: client-1, keep_plugin: true}]", False),
        ("steps: [fault: {rpc: HostVolumeCreate, error: INTERNAL}]", False),
        ("steps: [{cli: volume create -, stdin: 'plugin_id = \"fake-host\"'}]", False),
        ("steps: [{cli: volume create -, stdin: 'plugin_id = \"fake\"'}]", True),
        ("steps: [cli: plugin status]", True),
        ("steps: [api: GET /v1/plugins?type=csi]", True),
        ("steps: [fault: {rpc: Probe, error: INTERNAL}]", True),
        ("steps: [kill_plugin: client-1]", True),
        ("steps: [expect_mounts: {client-1: []}]", True),
        ("plugin: {layout: split}\nsteps: [run: web]", True),
        ("tags: [plugin]\nsteps: [run: web]", True),
    ],
)
def test_with_no_csi_volume_the_plugin_runs_only_if_the_scenario_speaks_of_it(text, has_plugin):
    assert make_plan(scenario(HOST + text), "single", ["1.11.3"]).has_plugin == has_plugin


def test_a_scenario_with_no_job_and_no_volume_has_the_plugin_to_judge():
    bare = scenario("volumes: {}\njobs: {}\nsteps: [drain: client-1, undrain: client-1]")
    assert make_plan(bare, "single", ["1.11.3"]).has_plugin


def test_a_profile_gives_no_plugin_to_a_scenario_of_host_volumes():
    profile = Profile.model_validate({"plugin": {"layout": "split", "command": ["/bin/driver"]}})
    assert not make_plan(profile.over(scenario(HOST, "steps: [run: web]")), "single", ["1.11.3"]).has_plugin
    assert profile.over(scenario("steps: [run: web]")).plugin.is_own


@pytest.mark.parametrize(
    ("request_text", "seconds"),
    [
        ("node drain -enable -force x", 0),
        ("node drain -enable -deadline 1m30s x", 90),
        ("node drain -enable -no-deadline x", None),
        ('{"DrainSpec":{"Deadline":-1}}', 0),
        ('{"DrainSpec":{"Deadline":2000000000}}', 2),
        ('{"DrainSpec":{"Deadline":0}}', None),
    ],
)
def test_the_deadline_of_a_drain_is_read_from_its_request(request_text, seconds):
    assert deadline_of(request_text) == seconds
