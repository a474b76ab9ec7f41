"""The drafts of upstream issues, with their own commands run against a cluster that mountproof only started."""

import re
import subprocess

import pytest

from mountproof.draft.paths import without_paths
from mountproof.nomad import layout
from tests.audit.fleets import fleet_of
from tests.live.conftest import user  # noqa: F401

HERE = ("--backend", "namespaces", "--source", "conda-forge")
REAL = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]
HEADINGS = [
    *("Nomad version", "Operating system and Environment details", "Issue", "Reproduction steps", "Expected Result"),
    *(
        "Actual Result",
        "Job file (if appropriate)",
        "Nomad Server logs (if appropriate)",
        "Nomad Client logs (if appropriate)",
    ),
]


def follow(draft, fleet):
    """Save the files and run the commands as they stand in the text, and return what they print."""
    files = re.findall(r"(?ms)^`(\S+)`\n\n```hcl\n(.*?)^```", draft)
    for name, text in files:
        fleet.user("shell", "server-1", stdin=f"cat > /tmp/{name} <<'END'\n{text}END\n")
    (script,) = re.findall(r"(?ms)^```sh\n(.*?)^```", draft)
    assert files
    assert "mountproof" not in script
    return fleet.user("shell", "server-1", "--", "timeout", "90", "sh", "-c", f"cd /tmp\n{script}", status=None)


def actual(draft):
    return draft.partition("#### Actual Result")[2].partition("### Job file")[0]


def collision(draft, said, fleet):
    (finding,) = fleet.audit("--here", "client-1", "--grace", "1s", status=1, env=fleet.as_if_on("client-1"))[1][
        "findings"
    ]
    assert finding["message"] in actual(draft)


def refusal(draft, said, fleet):
    assert all("Unknown allocation" in each for each in (actual(draft), said))


def deletion(draft, said, fleet):
    assert all("volume in use: data" in each for each in (actual(draft), said))
    assert all("DeleteVolume" in each for each in (actual(draft), fleet.user("logs", "plugin")))


@pytest.mark.parametrize(
    ("bug", "is_as_drafted"),
    [
        pytest.param(*each, marks=REAL)
        for each in (
            ("18741", collision),
            ("detach-unknown-allocation", refusal),
            ("delete-before-claim-check", deletion),
        )
    ],
)
def test_a_drafts_own_commands_show_what_it_says(bug, is_as_drafted, user, tmp_path):  # noqa: F811
    user("bugs", bug, "--report", "draft", *HERE)
    draft = (tmp_path / "draft/issue.md").read_text()
    assert re.findall(r"(?m)^#{3,4} (.*)", draft) == HEADINGS
    version = re.search(r"server (\S+),", draft)[1]
    with fleet_of(tmp_path, "steps: [expect_plugin: healthy]", "--nomad", version) as fleet:
        is_as_drafted(draft, follow(draft, fleet), fleet)
    assert "not a new or empty folder" in user("bugs", bug, "--report", "draft", status=2)


MINE = """
description: Found in /home/jo/site, with s3cret-in-words.
volumes:
  data: {secrets: {key: s3cret-a}, parameters: {server: s3cret-b}, mount_options: {flags: [pw=s3cret-c]}}
jobs: {web: {file: web.nomad.hcl}}
steps:
  - run: web
  - cli: job status -namespace "default" {{ allocs.web[0].id }} '$(touch owned)' /home/jo/notes
"""
JOB = """
job "web" {
  group "g" {
    volume "v" {
      type            = "csi"
      source          = "data"
      access_mode     = "single-node-writer"
      attachment_mode = "file-system"
    }
    task "t" {
      driver = "exec"
      env { WORD = "s3cret-d" }
      config {
        command = "/bin/sleep"
        args    = ["86400"]
      }
      volume_mount {
        volume      = "v"
        destination = "/srv/data"
      }
    }
  }
}
"""


@pytest.mark.root
@pytest.mark.cluster
@pytest.mark.downloads
def test_the_draft_of_a_users_own_case_has_no_secret_and_no_path(user, tmp_path):  # noqa: F811
    (tmp_path / "mine.yaml").write_text(MINE)
    (tmp_path / "web.nomad.hcl").write_text(JOB)
    user("run", "mine.yaml", "--nomad", "1.11.3", "--out", "out", *HERE, status=1)
    user("bugs", "out/mine/1.11.3", "--report", "draft")
    texts = {path.name: path.read_text() for path in (tmp_path / "draft").iterdir()}
    assert texts.keys() == {"issue.md", "reproduce.sh", "web.nomad.hcl", "data.volume.hcl"}
    assert [
        (name, word) for name in texts for word in ("s3cret", "/home/jo", str(tmp_path)) if word in texts[name]
    ] == []
    assert """"$ID_ALLOC_OF_WEB" '$(touch owned)'""" in texts["reproduce.sh"]
    subprocess.run(["sh", "-n", tmp_path / "draft/reproduce.sh"], check=True)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            'open /home/jo/x.log: denied, path="/var/tmp/a/b" at=/opt/driver',
            'open <path>: denied, path="<path>" at=<path>',
        ),
        (f"stat {layout.DATA}/alloc/1", "stat <data_dir>/alloc/1"),
        ("GET /v1/jobs </dev/null https://github.com/a/b team/data /volumes/data", None),
        ('/v1/node/"$ID"/purge', None),
    ],
)
def test_only_the_paths_that_nomad_gives_are_kept(text, kept):
    assert without_paths(text) == (kept or text)
