"""The same two cases, run whole by an installed package and then as two shards at once. The tests share both runs."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from shutil import copytree
from types import SimpleNamespace

import pytest

from mountproof.hosts.inside.scratch import sweep
from mountproof.hosts.namespaces.network import SCRATCH
from mountproof.results.run import read_results
from tests.saved_runs import mountproof

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

CHECKOUT = Path(__file__).parents[2]
MOUNTPROOF = [sys.executable, "-m", "mountproof"]
RUN = [*MOUNTPROOF, "run", "staging-collision", "--nomad", "1.7.7", "--nomad", "1.9.7"]
NOBODY = 65534
# The first pass loads the code, which may lie where nobody can't read it.
AS_NOBODY = f"""
import os, sys
from mountproof.cli import cli, main
cli.main(["recheck", "run", "--out", "by-root"], standalone_mode=False)
os.setgroups([]), os.setgid({NOBODY}), os.setuid({NOBODY})
sys.argv[1:] = ["recheck", "run", "--out", "by-nobody"]
main()
"""


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Runs both cases with what `pip install` gives a user, away from this checkout."""
    folder = tmp_path_factory.mktemp("whole")
    site = folder / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, CHECKOUT], check=True
    )

    def output_of(*argv):
        env = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return SimpleNamespace(
        site=site,
        imported=output_of(sys.executable, "-c", "import mountproof; print(mountproof.__file__)"),
        output=output_of(*RUN, "-j", "2"),
        results=(folder / "mountproof-results/latest").resolve(),
    )


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """Runs the two shards at once, from one folder, while `clean` is called over and over."""
    folder = tmp_path_factory.mktemp("shards")

    def start(shard):
        argv = [*RUN, "--shard", shard, "--backend", "namespaces", "--source", "conda-forge"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = stack.enter_context(subprocess.Popen(argv, cwd=folder, text=True, **pipes))
        stack.callback(process.kill)
        return process

    root, cleaned = folder / "mountproof-results", False
    with ExitStack() as stack:
        runs = [start("1/2"), start("2/2")]
        deadline = time.monotonic() + 300
        while None in (running := [run.poll() for run in runs]):
            assert time.monotonic() < deadline
            if not cleaned and running == [None, None] and len(list(root.glob("[0-9]*/*/*/logs"))) == 2:
                cleaned = subprocess.run([*MOUNTPROOF, "clean", "--backend", "namespaces"]).returncode == 0
            sweep(SCRATCH)  # What `clean` does, often enough to meet a cluster as it is made and as it is removed.
            time.sleep(0.02)
        assert running == [0, 0], [run.stdout.read() for run in runs]
    return SimpleNamespace(root=root, results=sorted(root.glob("[0-9]*")), cleaned=cleaned)


def verdicts(folder):
    return [
        (case.dir, case.verdict, {(each.check, each.rule, each.subject) for each in case.findings})
        for case in read_results(folder).cases
    ]


def test_the_installed_package_has_its_catalogue_templates_and_plugin(whole):
    assert whole.imported.startswith(str(whole.site))
    assert "KNOWN-BUG  staging-collision" in whole.output
    assert (whole.results / "report.html").stat().st_size


def test_each_of_two_runs_at_once_gets_its_own_verdict_and_results_and_clean_touches_neither(shards):
    assert shards.cleaned
    cases = [read_results(folder).cases for folder in shards.results]
    assert {case.versions[0]: case.verdict for (case,) in cases} == {"1.7.7": "known-bug", "1.9.7": "pass"}
    assert (shards.root / "latest/results.json").exists()


def test_two_shards_merged_are_one_run(whole, shards, tmp_path):
    assert [len(verdicts(folder)) for folder in shards.results] == [1, 1]
    assert mountproof("report", *shards.results, "--out", tmp_path / "merged") == 0
    assert verdicts(tmp_path / "merged") == verdicts(whole.results)
    assert [verdict for _, verdict, _ in verdicts(whole.results)] == ["known-bug", "pass"]


def test_recheck_needs_no_root(whole):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copytree(whole.results, folder / "run").chmod(0o755)
        os.chown(folder, NOBODY, NOBODY)
        subprocess.run([sys.executable, "-c", AS_NOBODY], cwd=folder, check=True)
        assert (folder / "by-nobody/results.json").stat().st_uid == NOBODY
        assert read_results(folder / "by-nobody") == read_results(whole.results)
