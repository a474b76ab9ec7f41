"""`mountproof import` on files, which real Nomad parses."""

import json
import subprocess
import sys

import pytest

from mountproof.scenario.load import find_scenarios
from tests.site.specs import job

pytestmark = pytest.mark.downloads

JOB = """variable "image" {}
variable "volume" {}
locals {
  source = "${var.volume}-db"
  config = file("only/on/the/deploy/host")
}

job "db" {
  namespace = "team-a"
  group "db" {
    network { mode = "bridge" }
    volume "v" {
      type            = "csi"
      source          = local.source
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "db" {
      driver = "docker"
      config { image = var.image }
      env { PASSWORD = "hush" }
      template {
        data        = local.config
        destination = "local/x"
      }
      volume_mount {
        volume      = "v"
        destination = "/var/lib/db"
      }
    }
  }
}
"""
HCL_1 = """job "old" {
  type = "batch" priority = 10
  group "g" {
    volume "v" { type = "csi" source = "legacy" }
    task "t" { "driver" = "exec" volume_mount { volume = "v" destination = "/v" } }
  }
}
"""
VOLUME = """type = "csi"
id = "prod-db"
namespace = "team-a"
plugin_id = "ebs"
capacity_min = "10GiB"
capability { access_mode = "single-node-writer" attachment_mode = "block-device" }
secrets { key = "hush" }
"""
AGENT = 'datacenter = "east"\ndata_dir = "/var/lib/nomad"\nclient {\n  enabled = true\n}\n'


@pytest.fixture
def imported(tmp_path):
    def run(files, *flags, status=0):
        for name, text in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        argv = [sys.executable, "-m", "mountproof", "import", "in", "--out", "site", "--source", "conda-forge", *flags]
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run


def test_files_of_every_kind_are_imported_as_they_were_saved(imported, tmp_path):
    files = {
        "jobs/db.nomad.hcl": JOB,
        "jobs/old.nomad": HCL_1,
        "jobs/api.json": json.dumps({"Job": job("api", Type="system")}, indent=1),
        "jobs/plain.nomad": 'job "plain" {}\n',
        "prod.vars": 'volume = "prod"\nother = 1\n',
        "volume.hcl": VOLUME,
        "client.hcl": AGENT,
        "consul/consul.hcl": 'datacenter = "west"\nserver = true\n',
        "README.md": JOB,
    }
    output = imported(files, "--var-file", "in/prod.vars")
    assert "3 jobs, 1 volume and 1 agent configuration gave 3 scenarios" in output
    for line in ("plain.nomad: it has no volume", "README.md: it is no job", "consul.hcl: it is no job"):
        assert line in output
    assert "client.hcl:2: `data_dir` is set aside" in output
    scenarios = {each.scenario.name: each.scenario for each in find_scenarios([str(tmp_path / "site")])}
    assert scenarios["site-team-a-db"].volumes["team-a/prod-db"].capacity == 10 * 2**30
    assert (tmp_path / "site/agents/client/client.hcl").read_text() == 'datacenter = "east"\n'
    assert not any("hush" in path.read_text() for path in (tmp_path / "site").rglob("*.*"))


def test_each_bad_file_is_named_with_its_line_and_the_rest_is_imported(imported, tmp_path):
    files = {
        "unset.nomad": JOB,
        "syntax.nomad": 'job "x" {\n  group "g" {\n    count = = 1\n  }\n}\n',
        "cut.json": '{"Job": {\n"TaskGroups": [\n',
        "size.hcl": VOLUME.replace("10GiB", "ten"),
        "agent.hcl": AGENT.replace("  enabled", "  bogus = 1\n  enabled"),
        "good.hcl": VOLUME,
    }
    output = imported(files, status=2)
    assert "unset.nomad:2: the variable `volume` has no value" in output
    assert "`image`" not in output
    for place in ("syntax.nomad:3: ", "cut.json:3: ", "size.hcl:5: ", "agent.hcl:4: "):
        assert place in output
    assert len(find_scenarios([str(tmp_path / "site")])) == 1


def test_a_folder_with_nothing_to_import_is_bad_input(imported, tmp_path):
    assert "nothing was imported" in imported({"notes.txt": "hello"}, status=2)
    assert not (tmp_path / "site").exists()
