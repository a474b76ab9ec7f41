import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.errors import BadInput
from mountproof.nomad.volumes import volume_hcl
from mountproof.scenario.load import load_scenario
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import outline

SCENARIO = "volumes:\n  data: {file: v.hcl}\njobs:\n  web:\n    file: j.hcl\nsteps:\n  - run: web\n"
VOLUME = """\
id = "data" # id = "other"
type = "csi"
plugin_id = "ebs"
capability { access_mode = "single-node-reader-only" }
capability { access_mode = "multi-node-multi-writer" }
secrets = { "a.b" = "x\\"y" }
"""
JOB = """\
job "web" {
  group "one" {
    count = 2
    volume "v" {
      type   = "csi"
      source = "data"
    }
    task "t" {
      template {
        data = <<-EOT
          job "not a block" { {{ "
        EOT
      }
      driver = "exec"
    }
  }
  group "two" {}
}
"""


@pytest.fixture
def load(tmp_path):
    def load(scenario=SCENARIO, volume=VOLUME, job=JOB, encoding="utf-8", newline="\n"):
        for name, text in {"s.yaml": scenario, "v.hcl": volume, "j.hcl": job}.items():
            (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
        return load_scenario(tmp_path / "s.yaml")

    return load


def test_the_plan_carries_the_text_and_what_it_says(load):
    scenario = load(encoding="utf-8-sig", newline="\r\n")
    volume, job = scenario.volumes["default/data"], scenario.jobs["default/web"]
    assert (volume.access, volume.secrets["a.b"].get_secret_value()) == ("multi-node-multi-writer", 'x"y')
    assert job.count == 3
    assert Scenario.model_validate_json(scenario.model_dump_json()).jobs["default/web"].file.text == JOB


@pytest.mark.parametrize(
    ("where", "old", "new", "message"),
    [
        ("scenario", "j.hcl", "gone.hcl", r"s.yaml:5: file: .*gone.hcl: there is no such file"),
        ("scenario", "j.hcl", ".", r"s.yaml:5: .*not a file"),
        ("scenario", "j.hcl", "j.hcl\n    node: client-1", r"s.yaml:6: `node` can't go with `file`"),
        ("job", 'job "web"', 'job "api"', r"s.yaml:5: file: .*j.hcl:1: this is `api`, and the scenario calls it `web`"),
        ("job", '"data"', '"dat"', r"j.hcl:4: the volume `dat` is not defined.*did you mean `data`"),
        ("job", '"exec"', '"java"', r"j.hcl:14: the clients have no `java` driver"),
        ("job", 'job "web"', 'variable "v" {}\njob "web"', r"j.hcl:1: the variable `v` needs a default"),
        ("job", JOB, '{"Job": {}}', "this is JSON"),
        ("job", JOB, "", "there must be one `job` block"),
        ("volume", '"csi"', '"host"', r"s.yaml:2: file: .*v.hcl:2: .*must say"),
        ("volume", "type", 'namespace = "prod"\ntype', "this is `prod/data`"),
        ("volume", "reader-only", "reader", r"v.hcl:4: .*not an access mode"),
    ],
)
def test_a_mistake_is_reported_at_its_line(load, where, old, new, message):
    with pytest.raises(BadInput, match=message):
        load(**{where: {"scenario": SCENARIO, "job": JOB, "volume": VOLUME}[where].replace(old, new)})


def test_a_volume_is_pointed_at_the_fake_plugin(load):
    sent = outline(volume_hcl("default/data", load().volumes["default/data"], external_id="made"))
    assert [sent.get(key) for key in ("plugin_id", "external_id", "name")] == ["fake", "made", "default.data"]
    assert sent.first("plugin_id").line == 3


@given(st.text('ab"\\{}[]=:,\n <-#/*$'))
def test_any_text_has_an_outline(text):
    assert all(entry.line <= text.count("\n") + 1 for entry in outline(text).walk())
