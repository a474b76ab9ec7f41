import hashlib
import os
import subprocess
import sys
import threading

import pytest

from mountproof.errors import BadInput, HarnessError
from mountproof.releases import Releases
from tests.releases.mirror import lookalike

RESOLVE = """
import sys
from mountproof.releases import Releases
print(Releases(source=sys.argv[1], architecture="amd64").resolve("1.7.7").sha256)
print(*{"rattler", "httpx"} & set(sys.modules))
"""


def files_in(cache):
    return sorted(path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock")


@pytest.mark.parametrize("spec", ["1.7.7", "v1.7.7", "1.7.8+ent", "1.8.0-beta.1"])
def test_a_release_is_downloaded_with_progress(mirror, cache, spec):
    version = spec.removeprefix("v")
    size = len(mirror.files[mirror.publish(version)])
    seen = []
    build = Releases(source="hashicorp", architecture="amd64", progress=lambda *step: seen.append(step)).resolve(spec)
    assert (build.version, build.spec, build.source) == (version, version, "hashicorp")
    assert build.path.read_bytes() == lookalike(version.encode())
    assert build.sha256 == hashlib.sha256(build.path.read_bytes()).hexdigest()
    assert os.access(build.path, os.X_OK)
    assert seen == [(f"nomad {version} from hashicorp", done, size) for done in (0, size)]
    assert files_in(cache) == ["nomad", "release.json"]


def test_a_cached_release_needs_no_network_and_no_heavy_import(mirror, releases):
    mirror.publish("1.7.7")
    build = releases.resolve("1.7.7")
    mirror.requests.clear()
    assert subprocess.check_output([sys.executable, "-c", RESOLVE, "auto"], text=True).split() == [build.sha256]
    assert mirror.requests == []


def test_processes_that_want_one_release_download_it_once(mirror, cache):
    archive = mirror.publish("1.7.7")
    everyone_missed_the_cache = threading.Event()

    class Requests(list):
        def append(self, path):
            super().append(path)
            if sum(each.endswith("SHA256SUMS") for each in self) == 3:
                everyone_missed_the_cache.set()

    mirror.requests = Requests()
    mirror.before_archive = lambda: everyone_missed_the_cache.wait(50)
    command = [sys.executable, "-c", RESOLVE, "hashicorp"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert mirror.requests.count(archive) == 1


def test_a_wrong_checksum_leaves_nothing(mirror, releases, cache):
    mirror.files[mirror.publish("1.7.7")] = b"something else"
    with pytest.raises(HarnessError, match=r"linux_amd64\.zip has the SHA-256"):
        releases.resolve("1.7.7")
    assert files_in(cache) == []


def test_a_broken_download_leaves_nothing_and_can_be_repeated(mirror, releases, cache):
    mirror.publish("1.7.7")
    mirror.cut_short = True
    with pytest.raises(HarnessError, match=r"could not get .*\.zip"):
        releases.resolve("1.7.7")
    assert files_in(cache) == []
    mirror.cut_short = False
    assert releases.resolve("1.7.7").version == "1.7.7"


def test_ctrl_c_leaves_nothing(mirror, cache):
    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    mirror.publish("1.7.7")
    with pytest.raises(KeyboardInterrupt):
        Releases(source="hashicorp", architecture="amd64", progress=interrupt).resolve("1.7.7")
    assert files_in(cache) == []


def test_what_a_killed_process_left_is_cleared(mirror, releases, cache):
    mirror.publish("1.7.7")
    left = cache / "releases/hashicorp/amd64/.1.7.7.partial/entry"
    left.mkdir(parents=True)
    (left / "nomad").write_text("half")
    assert releases.resolve("1.7.7").path.read_bytes() == lookalike(b"1.7.7")
    assert files_in(cache) == ["nomad", "release.json"]


@pytest.mark.parametrize(
    ("content", "said"), [({"member": "consul"}, "not a zip file with `nomad`"), ({"binary": b"text"}, "not a Nomad")]
)
def test_an_archive_without_nomad_is_refused(mirror, releases, cache, content, said):
    mirror.publish("1.7.7", **content)
    with pytest.raises(HarnessError, match=said):
        releases.resolve("1.7.7")
    assert files_in(cache) == []


@pytest.mark.parametrize("name", ["nomad", "release.json"])
@pytest.mark.parametrize("damage", [lambda path: path.write_text("garbage"), lambda path: path.unlink()])
def test_a_corrupt_cache_is_named(mirror, releases, name, damage):
    mirror.publish("1.7.7")
    path = releases.resolve("1.7.7").path.with_name(name)
    damage(path)
    with pytest.raises(HarnessError, match="corrupt") as raised:
        releases.resolve("1.7.7")
    assert str(path) in str(raised.value)


def test_an_unusable_cache_is_named(mirror, releases, cache):
    mirror.publish("1.7.7")
    cache.write_text("a file")
    with pytest.raises(HarnessError, match="MOUNTPROOF_CACHE"):
        releases.resolve("1.7.7")


@pytest.mark.parametrize("spec", ["1.8.0", "1.10", "1.9.0"])
def test_a_version_that_cannot_be_had_lists_those_that_can(mirror, releases, spec):
    for version in ("1.10.0", "1.9.7", "1.10.0-rc.1"):
        mirror.publish(version)
    mirror.publish("1.9.0", architecture="arm64")
    with pytest.raises(BadInput, match=r"Available: 1\.9\.7, 1\.10\.0-rc\.1, 1\.10\.0$"):
        releases.resolve(spec)


def test_a_long_list_is_cut_to_what_is_near(mirror, releases):
    for version in [*(f"1.6.{patch}" for patch in range(40)), "1.7.0", "1.7.1", "1.8.0", "1.8.1+ent"]:
        mirror.publish(version)
    with pytest.raises(BadInput, match=r"of 44 .*: 1\.6\.39, 1\.7\.0, 1\.7\.1, 1\.8\.0$"):
        releases.resolve("1.7.99")


def test_a_source_that_fails_is_named_without_its_password(mirror, releases, monkeypatch):
    mirror.publish("1.7.7")
    releases.resolve("1.7.7")
    mirror.files = {"/nomad/1.9.7/nomad_1.9.7_SHA256SUMS": 503, "/nomad/index.json": b"<html>"}
    monkeypatch.setenv("MOUNTPROOF_MIRROR", mirror.url.replace("//", "//user:hunter2@") + "/")
    releases = Releases(source="hashicorp", architecture="amd64")
    with pytest.raises(BadInput, match=r"Available: 1\.7\.7\nhashicorp: .*HTTP 503") as raised:
        releases.resolve("1.9.7")
    assert "hunter2" not in str(raised.value)
    assert releases.available() == ["1.7.7"]


def test_bad_settings_are_refused(releases, monkeypatch):
    monkeypatch.setenv("MOUNTPROOF_MIRROR", "/a/folder")
    with pytest.raises(BadInput, match="MOUNTPROOF_MIRROR"):
        releases.resolve("1.7.7")
    with pytest.raises(BadInput, match="choose from auto, conda-forge, hashicorp"):
        Releases(source="github")
    with pytest.raises(BadInput, match="amd64 or arm64"):
        Releases(architecture="s390x")


def test_auto_goes_on_when_conda_forge_does_not_answer(mirror, cache, monkeypatch):
    failed = subprocess.CompletedProcess([], 1, "", "it failed:\n  no route\n")
    run = subprocess.run
    monkeypatch.setattr("subprocess.run", lambda argv, **keys: run(argv, **keys) if "gpgv" in argv[0] else failed)
    mirror.publish("1.7.7")
    assert Releases(architecture="amd64").resolve("1.7.7").source == "hashicorp"
    with pytest.raises(BadInput, match=r"conda-forge: could not read .* no route"):
        Releases(source="conda-forge", architecture="amd64").resolve("1.7.7")


@pytest.mark.downloads
def test_auto_prefers_conda_forge_and_a_chosen_source_gets_its_own_binary(mirror, cache):
    mirror.publish("1.7.7")
    mirror.publish("1.7.8+ent")
    auto = Releases(architecture="amd64")
    build = auto.resolve("1.7.7")
    assert (build.source, mirror.requests) == ("conda-forge", [])
    assert auto.resolve("1.7.8+ent").source == "hashicorp"
    assert {"1.7.7", "1.7.8+ent", "1.9.7"} <= set(auto.available())
    assert Releases(source="hashicorp", architecture="amd64").resolve("1.7.7").sha256 != build.sha256


def test_a_survey_has_the_cache_and_says_which_source_did_not_answer(mirror, releases):
    mirror.publish("1.7.7")
    releases.resolve("1.7.7")
    mirror.files["/nomad/index.json"] = 503
    listed, unreachable = releases.list_releases()
    assert listed == ["1.7.7"]
    assert "HTTP 503" in unreachable["hashicorp"]
