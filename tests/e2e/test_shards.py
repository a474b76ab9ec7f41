"""One run of two cases against the same in two shards, and its recheck by a user with no rights."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from shutil import copytree

import pytest

from mountproof.report.results import read_results
from tests.saved_runs import mountproof

pytestmark = [pytest.mark.root, pytest.mark.cluster, pytest.mark.downloads]

RUN = [sys.executable, "-m", "mountproof", "run", "staging-collision", "--nomad", "1.7.7", "--nomad", "1.9.7"]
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
    out = tmp_path_factory.mktemp("whole")
    subprocess.run([*RUN, "-j", "2", "--out", out], check=True)
    return out


def verdicts(folder):
    return [
        (case.dir, case.verdict, {(each.check, each.rule, each.subject) for each in case.findings})
        for case in read_results(folder).cases
    ]


def test_two_shards_merged_are_one_run(whole, tmp_path):
    shards = [tmp_path / "1", tmp_path / "2"]
    with (
        subprocess.Popen([*RUN, "--shard", "1/2", "--out", shards[0]]) as first,
        subprocess.Popen([*RUN, "--shard", "2/2", "--out", shards[1]]) as second,
    ):
        assert (first.wait(), second.wait()) == (0, 0)
    assert [len(verdicts(shard)) for shard in shards] == [1, 1]
    assert mountproof("report", *shards, "--out", tmp_path / "merged") == 0
    assert verdicts(tmp_path / "merged") == verdicts(whole)
    assert [verdict for _, verdict, _ in verdicts(whole)] == ["known-bug", "pass"]


def test_recheck_needs_no_root(whole):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        copytree(whole, folder / "run").chmod(0o755)
        os.chown(folder, NOBODY, NOBODY)
        subprocess.run([sys.executable, "-c", AS_NOBODY], cwd=folder, check=True)
        assert (folder / "by-nobody/results.json").stat().st_uid == NOBODY
        assert read_results(folder / "by-nobody") == read_results(whole)
