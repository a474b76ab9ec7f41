"""The command on a case's page, on real Nomad."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mountproof.results.run import read_results
from tests.histories import COLLISION
from tests.pytest_plugin.projects import write

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]


def shell(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )


def test_the_copied_command_repeats_the_case_from_results_that_were_moved(tmp_path, visit):
    write(tmp_path, {"mine.yaml": COLLISION})
    done = shell("mountproof run mine.yaml --nomad 1.7.7 --backend namespaces --source conda-forge --out out", tmp_path)
    assert done.returncode == 1, done.stdout + done.stderr
    (tmp_path / "mine.yaml").unlink()
    moved = (tmp_path / "out").rename(tmp_path / "passed on")

    tab = visit(folder=moved, permissions=["clipboard-read", "clipboard-write"])
    tab.click(".grid a.fail")
    tab.click(":target .copy")
    expect(tab.locator(":target .copy")).to_have_text("Copied")
    done = shell(tab.evaluate("navigator.clipboard.readText()"), moved)

    assert done.returncode == 1, done.stdout + done.stderr
    (first,), (again,) = (read_results(each).cases for each in (moved, moved / "mountproof-results/latest"))
    assert (again.scenario, again.builds) == (first.scenario, first.builds)
    for case in (first, again):
        assert ("isolation/wrong-volume", 2, "18741") in [
            (each.full_rule, each.step, each.bug) for each in case.findings
        ]
