"""`plan`, `lint`, `list`, and what `run` does before it starts a cluster."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from mountproof import cli
from mountproof.scenario.load import catalogue
from tests.releases.mirror import lookalike

UPGRADE = """\
jobs: {web: {}}
steps: [run: web]
mixed:
  - {stop: web, when: {client: ">=1.10"}}
"""
HERE = "--backend namespaces --source hashicorp"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MOUNTPROOF_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("mountproof.releases.Releases._source", lambda *_: pytest.fail("a source was asked"))
    Path("mine.yaml").write_text(UPGRADE)
    Path("bad.yaml").write_text(UPGRADE.replace("stop:", "stpo:"))


@pytest.fixture
def mountproof(monkeypatch, capsys):
    """The exit status, the output and the errors, without the signal handlers that `main` installs."""

    def run(line):
        monkeypatch.setattr(sys, "argv", ["mountproof", *line.split()])
        return cli._run(), *capsys.readouterr()

    return run


@pytest.fixture
def binaries():
    machine = 183 if os.uname().machine == "aarch64" else 62
    for name in ("parent", "patch"):
        Path(name).write_bytes(lookalike(name.encode(), machine=machine))


def test_plan_prints_both_orders_with_numbered_and_dropped_steps(mountproof):
    status, out, err = mountproof("plan mine.yaml --from 1.9.7 --to v1.10.0")
    client_first, server_first = out.split("\n\n")
    assert (status, err) == (0, "")
    assert client_first.startswith("mine  1.9.7 → 1.10.0, client-first\n")
    assert "\n    3  stop web\n" in client_first
    assert "\n    -  stop web  (dropped: only when client >=1.10)\n" in server_first
    assert not Path("cache").exists()


def test_plan_takes_hops_an_order_and_a_profile_and_warns_of_a_long_jump(mountproof):
    Path("site.yaml").write_text("cluster: {servers: 3}")
    status, out, err = mountproof(
        "plan mine.yaml --from 1.5.6 --via 1.6.3 --to 1.9.7 --order interleaved --profile site.yaml"
    )
    assert (status, out.count("mine  "), out.count("the leader last")) == (0, 1, 6)
    assert err.startswith("warning: 1.6.3 and 1.9.7 ")


@pytest.mark.usefixtures("binaries")
def test_plan_takes_a_binary_with_its_version(mountproof):
    out = mountproof("plan mine.yaml --from parent@1.10.0-beta.1 --to patch@1.10.0-dev --order client-first")[1]
    assert "1.10.0-beta.1 → 1.10.0-dev" in out
    assert "dropped" not in out


def test_lint_counts_what_is_valid(mountproof):
    assert mountproof("lint mine.yaml") == (0, "1 scenario is valid\n", "")
    assert mountproof("lint") == (0, f"{len(catalogue())} scenarios are valid\n", "")


def test_list_shows_the_catalogue_by_tag_with_its_bugs(mountproof):
    status, out, _ = mountproof("list --tag namespaces")
    entries = {line.split()[0]: line for line in out.splitlines() if line[:1].strip()}
    assert status == 0
    assert "18741" in entries["staging-collision"]
    assert "live-upgrade" not in entries


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("lint bad.yaml", "bad.yaml:4: unknown step `stpo`; did you mean `stop`?"),
        ("plan bad.yaml --nomad 1.9.7", "bad.yaml:4: "),
        ("run bad.yaml --nomad 1.9.7", "bad.yaml:4: "),
        ("run mine.yaml --nomad 1.9.7 --profile mine.yaml", "mine.yaml:1: unknown key `jobs`"),
        ("lint mine.yaml --profile absent.yaml", "absent.yaml: can't be read"),
        ("run live-upgarde --nomad 1.9.7", "did you mean `live-upgrade`?"),
        ("run mine.yaml --tag x --nomad 1.9.7", "no scenario has the tag `x`"),
        ("run mine.yaml", "name the builds"),
        ("run mine.yaml --nomad 1.9.7 --from 1.7.7 --to 1.9.7", "name the builds in one way"),
        ("run mine.yaml --from 1.7.7", "both --from and --to"),
        ("run mine.yaml --via 1.7.7", "both --from and --to"),
        ("run mine.yaml --server 1.7.7", "go together"),
        ("run mine.yaml --nomad 1.9.7 --order sideways", "client-first"),
        ("run mine.yaml --nomad 1.9.7 --fail-on known", "known-bug"),
        ("run mine.yaml --nomad 1.9.7 --jobs 0", "--jobs"),
        ("run mine.yaml --nomad 1.9.7 --time-scale nan", "--time-scale"),
        ("run staging-collision --nomad 1.9.7 --expect-fixed 18714", "did you mean `18741`?"),
        ("plan mine.yaml --nomad 1.10", "1.10 is not a whole version"),
        ("plan mine.yaml --nomad mine.yaml", "mine.yaml is not a Nomad binary"),
        pytest.param("run mine.yaml --nomad bad.yaml", "bad.yaml is not a Nomad binary", marks=pytest.mark.root),
        pytest.param("run mine.yaml --nomad absent", "nor a file that exists", marks=pytest.mark.root),
        ("bisect mine.yaml --good 1.7.7", "--bad"),
        ("bisect mine.yaml --good 1.7.7 --bad 1.9.7 --from 1.7.7 --to 1.9.7", "not both"),
        ("bisect staging-collision --good 1.7.7 --bad 1.9.7 --from 1.7.7", "upgrades nothing"),
        ("rnu", "No such command"),
    ],
)
def test_bad_input_exits_2_before_anything_starts(mountproof, line, said):
    status, out, err = mountproof(f"{line} {HERE}" if line.startswith("run") else line)
    assert (status, out) == (2, "")
    assert said in err
    assert "Traceback" not in err
    assert not Path("mountproof-results").exists()


@pytest.mark.root
@pytest.mark.usefixtures("binaries")
def test_a_run_with_no_case_left_exits_2_and_says_why_in_its_results(mountproof):
    line = f"run mine.yaml --server parent@1.9.7 --client patch@1.7.7 --out out {HERE}"
    assert mountproof(line)[0] == 2
    (case,) = json.loads(Path("out/results.json").read_text())["cases"]
    assert (case["verdict"], case["order"], case["versions"]) == ("skip", None, ["1.9.7", "1.7.7"])
    assert [build["role"] for build in case["builds"]] == ["server", "client"]
    assert case["reason"]
    assert Path("out", case["dir"]).is_dir()
    assert mountproof(f"{line} --fail-on skip")[0] == 1


@pytest.mark.root
@pytest.mark.usefixtures("binaries")
def test_two_builds_with_one_version_get_a_folder_each(mountproof):
    Path("old.yaml").write_text("requires: {client: '<1'}\nsteps: [gc: force]")
    mountproof(f"run old.yaml --nomad parent@1.8.0-dev --nomad patch@1.8.0-dev --out out {HERE}")
    cases = json.loads(Path("out/results.json").read_text())["cases"]
    assert len({case["dir"] for case in cases}) == len({case["builds"][0]["sha256"] for case in cases}) == 2


@pytest.mark.root
@pytest.mark.usefixtures("binaries")
def test_out_never_takes_a_folder_that_is_not_ours(mountproof):
    status, _, err = mountproof(f"run mine.yaml --server parent@1.9.7 --client patch@1.9.7 --out . {HERE}")
    assert (status, Path("mine.yaml").read_text(), Path("results.json").exists()) == (2, UPGRADE, False)
    assert "not mountproof's results" in err


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (OSError, 3), (ZeroDivisionError, 3)])
def test_an_interruption_and_a_crash_have_their_own_status(mountproof, monkeypatch, error, status):
    def load(*arguments, **options):
        raise error

    monkeypatch.setattr("mountproof.cli.options.load", load)
    assert mountproof("lint")[0] == status


def test_a_files_text_cannot_act_on_the_terminal_or_crash_an_ascii_one():
    Path("odd.yaml").write_text('"é\\e[2J": 1', encoding="utf-8")
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-m", "mountproof", "lint", "odd.yaml"], env=env, capture_output=True)
    assert done.returncode == 2
    assert done.stderr.startswith(b"odd.yaml:1: unknown key")
    assert b"\\x1b[2J" in done.stderr


@pytest.mark.root
@pytest.mark.usefixtures("binaries")
@pytest.mark.parametrize("line", ["run mine.yaml --nomad patch@1.9.7", "qualify patch@1.9.7 --from parent@1.7.7"])
def test_coverage_of_a_binary_that_writes_no_counters_is_refused(mountproof, line):
    status, _, err = mountproof(f"{line} --coverage {HERE}")
    assert (status, "patch@1.9.7 can write no coverage counters" in err) == (2, True)
    assert not Path("mountproof-results").exists()
