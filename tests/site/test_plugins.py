"""What `import` makes of a site's plugins, and of what its jobs keep on their clients."""

import pytest
import yaml

from mountproof.scenario.profile import Profile
from mountproof.site.conversion import converted
from mountproof.site.found import Found, Item
from mountproof.site.local_data import local_data
from mountproof.site.pruning import pruned
from tests.histories import scenario
from tests.qualify.sites import plugin
from tests.site.specs import job, volume

BOTH = ["staging", "controller-publish"]


def live(*, stages, attaches, healthy=True):
    return {
        "ControllerRequired": True,
        "Nodes": {"a": {"Healthy": healthy, "NodeInfo": {"RequiresNodeStageVolume": stages}}},
        "Controllers": {"a": {"Healthy": True, "ControllerInfo": {"SupportsAttachDetach": attaches}}},
    }


def imported(jobs, volumes=(), **plugins):
    site = converted(Found([Item("f", each) for each in jobs], [Item("f", each) for each in volumes], plugins=plugins))
    return site, {
        name: each["capabilities"]
        for name, each in yaml.safe_load(site.files["profile.yaml"]).get("plugins", {}).items()
    }


@pytest.mark.parametrize(
    ("image", "said", "capabilities", "words"),
    [
        ("mirror.example:5000/sig-storage/nfsplugin:v4.9.0", {}, [], "does not stage or attach"),
        ("democraticcsi/democratic-csi@sha256:0", {}, ["staging"], "does stage and does not attach"),
        ("example/nfsplugin-fork:1", {}, BOTH, "assumed to stage and attach"),
        ("example/disks:1", live(stages=False, attaches=True), ["controller-publish"], "as the cluster says"),
        ("nfsplugin", live(stages=True, attaches=False), ["staging"], "as the cluster says"),
        ("example/disks:1", live(stages=False, attaches=False, healthy=False), BOTH, "assumed"),
    ],
)
def test_capabilities_come_from_the_cluster_or_the_image_or_are_said_to_be_assumed(image, said, capabilities, words):
    site, profile = imported([job("db"), plugin(image)], disks=said)
    assert profile == {"disks": capabilities}
    assert words in site.sections["Plugins"][0]


def test_with_no_plugin_at_all_it_says_what_it_assumed():
    assert "assumed to stage and attach" in imported([job("db")])[0].sections["Plugins"][0]


def test_jobs_of_one_shape_on_unlike_plugins_are_rehearsed_apart():
    jobs = [job("a", "a"), job("b", "b"), plugin("nfsplugin", 'n"fs: #'), plugin("aws-ebs-csi-driver", "ebs")]
    site, profile = imported(jobs, [volume("a", PluginID='n"fs: #'), volume("b", PluginID="ebs")])
    assert profile == {'n"fs: #': [], "ebs": BOTH}
    assert [yaml.safe_load(site.files[f"scenarios/site-{each}.yaml"])["plugin"] for each in "ab"] == [
        {"stands_for": ['n"fs: #']},
        {"stands_for": ["ebs"]},
    ]


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("steps: [run: web]", False),
        ("steps: [run: web]\nplugin: {needs: staging}", True),
        ("steps: [{fault: {rpc: NodeStageVolume, delay: 1s}}]", True),
        ("steps: [run: web]\nknown_bugs: [id: 25813]", True),
    ],
)
def test_a_scenario_keeps_the_capabilities_that_it_needs(text, stages):
    laid_over = Profile.model_validate({"plugin": {"capabilities": []}}).over(scenario(text))
    assert ("staging" in laid_over.plugin.capabilities) == stages


@pytest.mark.parametrize(
    ("keys", "kinds"),
    [
        ({"request": {"Type": "host"}}, ["host volume"]),
        ({"request": {"Type": "host"}, "Type": "system"}, []),
        ({"group": {"EphemeralDisk": {"Sticky": True}}}, ["sticky disk"]),
        ({"group": {"EphemeralDisk": {"Sticky": True, "Migrate": True}}}, []),
        ({"task": {"Config": {"volumes": ["/srv/db:/data"]}}}, ["bind mount"]),
        ({"task": {"Config": {"mount": [{"type": "bind", "source": "/srv/db"}]}}}, ["bind mount"]),
        ({"task": {"Config": {"mounts": [{"type": "volume", "source": "db"}]}}}, ["bind mount"]),
        ({"task": {"Config": {"volumes": ["local/a:/a", "/var/run/docker.sock:/s", "/etc/localtime:/t:ro"]}}}, []),
        ({"task": {"Config": {"mount": [{"type": "bind", "source": "local"}, {"type": "tmpfs"}]}}}, []),
    ],
)
def test_what_a_drain_would_cost_a_job(keys, kinds):
    assert [each.kind for each in local_data(job("db", **keys))] == kinds


def test_a_variable_with_no_value_hides_neither_a_bind_mount_nor_the_image():
    config = 'image = "a/nfsplugin:${var.tag}"\nvolumes = ["${var.root}/db:/data"]\nmounts = var.more\nargs = ["a"]'
    kept = pruned(f'variable "tag" {{}}\njob "a" {{\ntask "a" {{\nconfig {{\n{config}\n}}\n}}\n}}\n')
    assert (
        " ".join(kept.split())
        == 'job "a" { task "a" { config { image = "a/nfsplugin:x" volumes = ["/x/db:/data"] } } }'
    )
