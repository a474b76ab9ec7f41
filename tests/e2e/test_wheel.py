"""What `pip install` gives a user is whole, away from this checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]

CHECKOUT = Path(__file__).parents[2]


def test_the_installed_package_has_its_catalogue_templates_and_plugin(tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, CHECKOUT], check=True
    )

    def python(*arguments):
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)

    assert python("-c", "import mountproof; print(mountproof.__file__)").stdout.startswith(str(site))
    done = python("-m", "mountproof", "run", "staging-collision", "--nomad", "1.7.7")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "KNOWN-BUG  staging-collision" in done.stdout
    assert (tmp_path / "mountproof-results/latest/report.html").stat().st_size
