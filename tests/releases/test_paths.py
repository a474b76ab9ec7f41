import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mountproof.errors import BadInput
from mountproof.releases import Releases
from mountproof.releases.snapshots import KEPT
from tests.releases.mirror import MARK, lookalike

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="runs a Linux binary")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_two_builds_with_one_version_are_kept_apart_and_never_change(releases):
    Path("nomad").write_bytes(lookalike(b"parent"))
    parent = releases.resolve("nomad@v1.8.0-dev")
    Path("nomad").write_bytes(lookalike(b"patch"))
    patch = releases.resolve("nomad@1.8.0-dev")
    assert (patch.version, patch.source, patch.spec) == ("1.8.0-dev", "path", "nomad@1.8.0-dev")
    assert parent.version == patch.version
    assert parent.sha256 != patch.sha256
    assert parent.path.read_bytes() == lookalike(b"parent")


def test_a_path_may_hold_an_at_sign_or_a_tilde(releases, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("nomad@v1.0.0").mkdir()
    Path("nomad@v1.0.0/nomad").write_bytes(lookalike())
    assert releases.resolve("~/nomad@v1.0.0/nomad@1.9.7").version == "1.9.7"


@pytest.mark.parametrize("suffix", ["", "@1.9.7"])
@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "not a Nomad binary"),
        (b"#!/bin/sh\ntouch ran; echo Nomad v1.9.7\n", "a script"),
        (b"PK\x03\x04", "a zip file"),
        (b"\xcf\xfa\xed\xfe" + MARK, "a program for macOS"),
        (lookalike(mark=b"github.com/hashicorp/consul/command/agent.(*Command).Run"), "not a Nomad binary"),
        (lookalike(machine=183), "a program for arm64, and the hosts are amd64"),
        (lookalike(abi=9), "a program for another operating system"),
        (lookalike(b"more")[:-1], "an incomplete program"),
        (lookalike()[:70], "an incomplete program"),
    ],
    ids=["empty", "script", "zip", "macos", "consul", "arm64", "freebsd", "cut-late", "cut-early"],
)
def test_what_is_not_nomad_for_these_hosts_is_refused(releases, cache, content, said, suffix):
    Path("file").write_bytes(content)
    Path("file").chmod(0o755)
    with pytest.raises(BadInput, match=f"^file is {said}"):
        releases.resolve(f"file{suffix}")
    assert not cache.exists()


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("latest", "neither a release number"),
        ("", "neither a release number"),
        ("missing@1.9.7", "'missing' is neither"),
        (".", "a folder"),
        ("pipe", "a special file"),
        ("nomad@1.9", "'1.9' is not a version"),
    ],
)
def test_a_spec_that_names_no_binary_is_refused(releases, spec, said):
    os.mkfifo("pipe")
    with pytest.raises(BadInput, match=said):
        releases.resolve(spec)


@pytest.mark.parametrize("platform", ["darwin", sys.platform])
def test_a_binary_that_cannot_be_run_needs_its_version(releases, monkeypatch, platform):
    Path("nomad").write_bytes(lookalike())
    releases.resolve("nomad@1.9.7")
    monkeypatch.setattr(sys, "platform", platform)
    with pytest.raises(BadInput, match=r"can't be run here.* nomad@1\.9\.7"):
        releases.resolve("nomad")


@on_linux
def test_the_version_is_asked_with_a_clean_environment(cache, monkeypatch):
    # Run as `nomad version`, printenv would print this variable if it got it.
    monkeypatch.setenv("version", "Nomad v9.9.9")
    Path("nomad").write_bytes(Path(shutil.which("printenv")).read_bytes() + MARK)
    with pytest.raises(BadInput, match="gave no version"):
        Releases().resolve("nomad")


def test_old_snapshots_go_unless_they_are_in_use(releases, cache):
    Path("nomad").write_bytes(lookalike(b"in use"))
    in_use = releases.resolve("nomad@1.9.7")
    script = "from mountproof.releases import Releases; Releases(architecture='amd64').resolve('nomad@1.9.7')"
    for number in range(KEPT + 2):
        Path("nomad").write_bytes(lookalike(bytes([number])))
        subprocess.run([sys.executable, "-c", script], check=True)
    assert in_use.path.exists()
    assert len(list(cache.glob("snapshots/*/nomad"))) == KEPT + 1


def test_a_damaged_snapshot_is_made_again(releases):
    Path("nomad").write_bytes(lookalike())
    releases.resolve("nomad@1.9.7").path.write_text("garbage")
    assert releases.resolve("nomad@1.9.7").path.read_bytes() == lookalike()


@on_linux
@pytest.mark.downloads
@pytest.mark.parametrize("version", ["1.3.14", "1.11.3"])
def test_a_real_binary_says_its_version(version, tmp_path, monkeypatch):
    release = Releases(source="conda-forge").resolve(version)
    monkeypatch.setenv("MOUNTPROOF_CACHE", str(tmp_path / "cache"))
    build = Releases().resolve(str(release.path))
    assert (build.version, build.sha256, build.source) == (version, release.sha256, "path")
