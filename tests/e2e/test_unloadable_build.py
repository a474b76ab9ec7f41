"""A build that the hosts can't load never got to run, so it is no finding, even in the middle of an upgrade."""

import json
import subprocess
import sys

import pytest

from mountproof.releases import Releases

pytestmark = [pytest.mark.cluster, pytest.mark.root, pytest.mark.downloads]


def test_an_upgrade_to_a_build_for_another_system_is_an_error_that_names_the_library(tmp_path):
    binary = Releases(source="conda-forge").resolve("1.9.7").path.read_bytes()
    (tmp_path / "nomad").write_bytes(binary.replace(b"libc.so.6\0", b"libc.so.7\0", 1))
    (tmp_path / "case.yaml").write_text("steps: [upgrade: server-1]\n")
    argv = [sys.executable, "-m", "mountproof", "run", "case.yaml", "--from", "1.7.7", "--to", "./nomad@1.9.7"]
    argv += ["--backend", "namespaces", "--source", "conda-forge", "--out", "out"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
    (tmp_path / "nomad").unlink()
    (case,) = json.loads((tmp_path / "out/results.json").read_text())["cases"]
    assert (done.returncode, case["verdict"], case["findings"]) == (3, "error", []), done.stdout
    assert "libc.so.7" in case["reason"]
