import json
from typing import get_args

import pytest

from mountproof.errors import BadInput
from mountproof.scenario.load import catalogue, load_scenario
from mountproof.scenario.needs import mismatches, only_for_the_fake
from mountproof.scenario.profile import load_profile
from mountproof.scenario.vocabulary import Capability
from tests.test_manual import examples

EVERYTHING = {*get_args(Capability), "controller", "create", "node-expand", "list-snapshots", "stats"}


@pytest.fixture
def profile(tmp_path):
    def profile(**plugin):
        (tmp_path / "site.yaml").write_text(json.dumps({"plugin": plugin}, indent=1))
        return load_profile(tmp_path / "site.yaml")

    return profile


def test_paths_start_at_the_file_and_what_the_command_names_is_shared_with_the_clients(profile, tmp_path):
    (tmp_path / "lib").mkdir()
    for name in ("driver", "my config", "lib/inner"):
        (tmp_path / name).touch()
    command = ["./driver", "--config=./my config", "./lib/inner", "/usr/bin/env", "/dev/null", str(tmp_path), "a/b"]
    plugin = profile(command=command, files=["lib"]).plugin
    assert plugin.command[:2] == (f"{tmp_path}/driver", f"--config={tmp_path}/my config")
    assert plugin.command[3:] == tuple(command[3:])
    assert plugin.files == (f"{tmp_path}/driver", f"{tmp_path}/lib", f"{tmp_path}/my config")


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        ({"command": "driver --verbose"}, "write it as a list"),
        ({"routes": ["nas:2049"]}, "`routes` is for a driver of your own, and needs `command`"),
        ({"command": ["d"], "files": ["gone"]}, "there is no such file or folder"),
        ({"command": ["d"], "files": ["/"]}, "/ can't be shared"),
        ({"command": ["d"], "files": ["/run/x"]}, "each host has a /run of its own"),
        ({"command": ["d"], "routes": ["nas"]}, "'nas' is not a route"),
        ({"command": ["d"], "routes": ["nas:65536"]}, "is not a route"),
        ({"command": ["d"], "routes": ["10.0.0.256:1"]}, "256"),
        ({"command": ["d"], "routes": ["nas:4646"]}, "taken by the Nomad agent"),
        ({"command": ["d"], "env": {"A=B": "c"}}, "nor a variable's name a `=`"),
    ],
)
def test_bad_input_names_its_line(profile, plugin, message):
    with pytest.raises(BadInput, match=r"site\.yaml:\d+") as error:
        profile(**plugin)
    assert message in str(error.value)


def test_a_profile_keeps_the_scenarios_layout_and_lays_its_values_under_a_volumes_own(profile):
    site = profile(command=["d"], parameters={"tier": "slow", "pool": "tank"}, secrets={"user": "admin-1"})
    assert site.over(load_scenario(catalogue()["live-upgrade"])).plugin.layout == "split"
    scenario = site.over(load_scenario(catalogue()["volume-lifecycle"]))
    volume = scenario.volume_as_sent("team-a/data")
    assert (volume.parameters, set(volume.secrets)) == ({"tier": "fast", "pool": "tank"}, {"user", "password"})
    assert "admin-1" not in scenario.model_dump_json()


@pytest.mark.parametrize(
    ("name", "lacking", "extras", "reason"),
    [
        ("external-volumes", (), {}, "answers that only the fake plugin gives"),
        ("volume-limit", (), {}, "the fake plugin's `volume_limit`"),
        ("delete-without-controller", (), {}, "without the capability controller-publish"),
        ("delete-without-controller", ("controller-publish",), {}, None),
        ("detach-secrets", (), {}, None),
        ("detach-secrets", (), {"secrets": {"a": "b"}}, "the driver has secrets too"),
        ("bad-volume-files", (), {"secrets": {"a": "b"}}, "would go without the driver's secrets"),
        ("expand-across-versions", ("expand",), {}, "the capability expand,"),
        ("failed-unstage", ("staging",), {}, "the capability staging,"),
        ("snapshot-delete-secrets", ("list-snapshots",), {}, "list-snapshots"),
        ("staging-collision", ("create",), {}, "the capability create,"),
        ("staging-collision", ("controller-publish", "list", "expand", "snapshots"), {}, None),
        ("overlapping-stage", ("list",), {}, "without the capability controller-publish, which the driver has"),
        ("overlapping-stage", ("list", "controller-publish"), {}, None),
    ],
)
def test_why_a_scenario_is_not_for_a_driver(profile, name, lacking, extras, reason):
    scenario = profile(command=["d"], **extras).over(load_scenario(catalogue()[name]))
    reasons = [*only_for_the_fake(scenario), *mismatches(scenario, EVERYTHING - set(lacking))]
    assert reason in reasons[0] if reason else reasons == []


def test_the_manuals_example_is_valid(tmp_path):
    example, *_ = examples("plugins", "yaml")
    (tmp_path / "driver.yaml").write_text(example)
    assert load_profile(tmp_path / "driver.yaml").plugin.routes
