import json
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.scenario.agent_config import OWNED, Location, location_of, merged, switches, with_docker_settings
from mountproof.scenario.agent_settings import read_settings, walk
from mountproof.scenario.harmless import SAFE_SETTINGS
from mountproof.scenario.load import find_scenarios
from mountproof.scenario.profile import load_profile
from mountproof.site.removals import OF_AGENTS, OF_JOBS

CLIENT = """
datacenter = "east"
region     = "eu"
data_dir   = "/var/lib/nomad"
acl { enabled = true }
consul { token = "a-consul-token" }
client {
  enabled          = true
  node_pool        = "storage"
  max_kill_timeout = "10s"
  servers          = ["nomad.example:4647"]
  meta { api_key = "a-key" rack = "r1" }
  host_volume "certs" { path = "/etc/ssl" }
}
plugin "podman" {}
"""


def settings(text):
    return {path: each.value for path, each in walk(read_settings(text)) if each.source}


def test_the_sites_settings_win_but_for_those_that_the_cluster_owns():
    text, overrides = merged(CLIENT, "client", is_file=True)
    assert settings(text) == {
        "datacenter": "east",
        "region": "eu",
        "acl.enabled": "true",
        "client.node_pool": "storage",
        "client.max_kill_timeout": "10s",
        "client.meta.api_key": "a-key",
        "client.meta.rack": "r1",
    }
    assert [(each.line, each.path) for each in overrides] == [
        (4, "data_dir"),
        (6, "consul"),
        (11, "client.servers"),
        (13, "client.host_volume.certs"),
        (15, "plugin.podman"),
    ]


def test_json_is_merged_as_hcl_is():
    text = json.dumps({"data_dir": "/x", "plugin": [{"docker": {"config": {"allow_privileged": True}}}]})
    assert settings(merged(text, "client").text) == {"plugin.docker.config.allow_privileged": "true"}


def test_a_server_gets_no_client_block():
    assert settings(merged(CLIENT, "server", is_file=True).text).keys() == {"datacenter", "region", "acl.enabled"}


def test_settings_for_docker_keep_the_way_to_the_clusters_engine():
    ours = 'plugin "docker" {\n config {\n endpoint = "unix:///engine"\n gc { image = false }\n}\n}'
    theirs = 'plugin "docker" {\n config {\n allow_privileged = true\n gc { container = false }\n}\n}'
    assert {
        path.removeprefix("plugin.docker.config."): each
        for path, each in settings(with_docker_settings(theirs, ours)).items()
    } == {
        "allow_privileged": "true",
        "endpoint": "unix:///engine",
        "gc.container": "false",
        "gc.image": "false",
    }


@pytest.mark.parametrize("config", ["client.hcl", "{client: client.hcl}", "{client: [{file: client.hcl}]}"])
def test_config_takes_a_file_and_reports_each_override(tmp_path, config):
    (tmp_path / "client.hcl").write_bytes(b"\xef\xbb\xbf" + CLIENT.replace("\n", "\r\n").encode())
    (tmp_path / "s.yaml").write_text(f"cluster:\n  config: {config}\nsteps: [gc: force]\n")
    (loaded,) = find_scenarios([str(tmp_path / "s.yaml")])
    assert location_of(loaded.scenario.cluster) == Location("eu", "east", "storage")
    assert loaded.scenario.cluster.acl
    assert any("client.hcl:4: `data_dir` is set aside" in line for line in loaded.warnings)
    assert "a-consul-token" not in loaded.scenario.model_dump_json()


@pytest.mark.parametrize(("text", "message"), [(None, "can't be read"), ("client {\n a = = 1\n}", r"a\.hcl:2: ")])
def test_a_bad_file_is_named_with_the_line_that_names_it(tmp_path, text, message):
    if text:
        (tmp_path / "a.hcl").write_text(text)
    (tmp_path / "site.yaml").write_text("cluster:\n  config: {server: a.hcl}\n")
    with pytest.raises(BadInput, match=rf"site\.yaml:2.*{message}"):
        load_profile(tmp_path / "site.yaml")


def test_the_manual_lists_every_setting_that_the_cluster_owns():
    page = (Path(__file__).parents[2] / "docs/reference/site.md").read_text(encoding="utf-8")
    assert [path for owned in OWNED for path in owned.paths.split() if f"`{path}`" not in page] == []


def test_nomads_keys_are_read_in_any_letter_case_and_the_users_keep_theirs():
    text = (
        'DataCenter = "East"\nCLIENT { Meta { Rack = "R1" } }\nPlugin "docker" { Config { Allow_Privileged = true } }'
    )
    assert settings(text) == {
        "datacenter": "East",
        "client.meta.Rack": "R1",
        "plugin.docker.config.allow_privileged": "true",
    }


@pytest.mark.parametrize("value", ['"${a{b}"c"}"', '"} # {"', "<<EOT\n}\nacl { enabled = true }\nEOT"])
def test_no_value_ends_its_block(value):
    assert settings(f'client {{\n meta {{ a = {value}\n}}\n node_pool = "p" /* }} */\n}}').keys() == {
        "client.meta.a",
        "client.node_pool",
    }


@pytest.mark.parametrize(
    ("texts", "is_on"),
    [
        (["acl { enabled = true }", "acl { enabled = false }"], True),
        (["ACL { Enabled = 1 }"], True),
        (["acl { enabled = true }\nacl { enabled = false }"], False),
    ],
)
def test_a_later_file_can_turn_acls_on_and_never_off(texts, is_on):
    assert switches(texts) == ({"acl": True} if is_on else {})


def test_the_manual_lists_every_setting_that_is_copied_and_every_removal():
    page = (Path(__file__).parents[2] / "docs/reference/site.md").read_text(encoding="utf-8")
    removed = [each.path.removeprefix("*.").removeprefix("job.") for each in (*OF_JOBS, *OF_AGENTS)]
    assert [path for path in (*SAFE_SETTINGS, *removed) if f"`{path}`" not in page] == []
