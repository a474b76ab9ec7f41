"""A site's host volumes and ephemeral disks are rehearsed, with or without CSI."""

import pytest
import yaml

from mountproof.plan.workload import needs_of, reach
from mountproof.scenario.load import load_scenario
from mountproof.scenario.needs import needs_csi_plugin
from mountproof.site.conversion import converted
from mountproof.site.folder import write_site
from mountproof.site.found import Found, Item


def job(name, *requests, count=1, **group):
    volumes = {f"v{index}": {"Type": "host", "Source": "data"} | each for index, each in enumerate(requests)}
    task = {"Name": "app", "VolumeMounts": [{"Volume": label, "Destination": f"/{label}"} for label in volumes]}
    group = {"Name": "main", "Count": count, "Volumes": volumes, "Tasks": [task], **group}
    return Item("file", {"ID": name, "TaskGroups": [group]})


def site(*jobs, dynamic=()):
    return converted(Found(list(jobs), host_volumes=[Item("file", each) for each in dynamic]))


def scenarios(made):
    return {name[15:-5]: yaml.safe_load(text) for name, text in made.files.items() if name.startswith("scenarios/")}


@pytest.mark.parametrize(
    ("asked", "dynamic", "kind"),
    [
        ({}, [], "static"),
        ({"Sticky": True}, [], "mkdir"),
        ({"AccessMode": "single-node-single-writer"}, [], "mkdir"),
        ({}, [{"Name": "data", "PluginID": "mkdir"}], "mkdir"),
        ({}, [{"Name": "data", "PluginID": "lvm"}], "fake"),
        ({}, [{"Name": "data"}], "registered"),
    ],
)
def test_a_host_volume_is_made_as_the_site_makes_it_and_no_plugin_runs(tmp_path, asked, dynamic, kind):
    made = site(job("web", asked), dynamic=dynamic)
    write_site(tmp_path, made.files, force=False)
    scenario = load_scenario(tmp_path / "scenarios/site-web.yaml")
    assert scenario.volumes["default/data"].host == kind
    assert (scenario.requires is None) == (kind == "static")
    assert not needs_csi_plugin(scenario)
    assert "Plugins" not in made.sections


def test_a_host_volume_keeps_apart_from_a_csi_volume_of_its_name():
    (data,) = scenarios(site(job("web", {"Type": "csi"}, {}))).values()
    assert {name: each.get("host") for name, each in data["volumes"].items()} == {
        "data": None,
        "data-on-host": "static",
    }


def test_a_sticky_job_has_one_allocation_and_one_client_to_find_its_volume_on():
    made = site(job("web", {"Sticky": True}, count=3, Update={"Canary": 1}))
    assert scenarios(made)["web"]["volumes"]["data"]["nodes"] == ["client-1"]
    assert "count = 1" in (text := made.files["jobs/default/web.nomad.hcl"])
    assert "canary" not in text


def test_a_job_with_no_data_is_rehearsed_only_if_no_job_has_any():
    plain, cache = job("plain"), job("cache", EphemeralDisk={"Migrate": True})
    assert scenarios(site(plain)).keys() == {"plain"}
    assert scenarios(site(plain, cache)).keys() == {"cache"}


@pytest.mark.parametrize(
    ("bug", "jobs"),
    [("24519", "files sticky"), ("sticky-claim-not-saved", "sticky"), ("18034", "cache"), ("14348", "csi")],
)
def test_a_bug_reaches_only_the_jobs_with_its_kind_of_mount(bug, jobs):
    made = site(
        job("files", {}),
        job("sticky", {"Source": "own", "Sticky": True}),
        job("cache", EphemeralDisk={"Sticky": True}),
        job("csi", {"Type": "csi", "Source": "disk"}),
    )
    assert reach(list(made.workload.with_traits()), needs_of(bug)).jobs == tuple(
        f"default/{each}" for each in jobs.split()
    )
