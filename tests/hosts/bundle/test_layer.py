import os
import subprocess
import sys

import pytest

from mountproof.errors import HarnessError
from mountproof.hosts.bundle import code
from mountproof.hosts.bundle.layer import cached_layer

BUILDER = """
import os, signal, sys
from mountproof.hosts.bundle.layer import cached_layer
def fill(folder, scratch):
    print("building", flush=True)
    (folder / sys.argv[1]).write_text(str(os.getpid()))
    if sys.argv[1] == "half":
        os.kill(os.getpid(), signal.SIGKILL)
print(cached_layer("example", fill).digest)
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MOUNTPROOF_CACHE", str(tmp_path))
    return tmp_path / "hosts"


def builder(file):
    return subprocess.Popen([sys.executable, "-c", BUILDER, file], stdout=subprocess.PIPE, text=True)


def test_processes_that_want_one_layer_build_it_once():
    lines = [line for each in [builder("whole") for _ in range(3)] for line in each.communicate()[0].split()]
    assert lines.count("building") == 1
    assert (len(lines), len(set(lines))) == (4, 2)


def test_a_killed_build_is_done_again_from_nothing(cache):
    builder("half").communicate()
    assert not (cache / "example").exists()
    builder("whole").communicate()
    assert sorted(path.name for path in (cache / "example").iterdir()) == ["manifest.json", "whole"]
    assert not (cache / "example.partial").exists()


def test_a_failed_build_names_the_cause_and_leaves_no_folder(cache):
    def fill(folder, scratch):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(HarnessError, match=r"example.*No space left"):
        cached_layer("example", fill)
    assert not [path for path in cache.iterdir() if path.is_dir()]


def test_everyone_can_read_a_layer_whatever_the_umask():
    umask = os.umask(0o077)
    try:
        layer = cached_layer("example", lambda folder, scratch: (folder / "file").touch())
    finally:
        os.umask(umask)
    assert [path.stat().st_mode & 0o777 for path in (layer.folder, layer.folder / "file")] == [0o755, 0o644]


def test_the_code_layer_follows_its_source(monkeypatch):
    files = code._files()
    monkeypatch.setattr(code, "_files", lambda: files)
    first = code.code_layer()
    assert code.code_layer() == first
    files["mountproof_plugin/__init__.py"] += b"# changed\n"
    second = code.code_layer()
    assert second.folder != first.folder
    assert second.digest != first.digest


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_text("sle"), lambda file: file.unlink(), lambda file: file.chmod(0o644)]
)
def test_a_damaged_layer_is_an_error_that_names_the_cache(cache, damage):
    def fill(folder, scratch):
        (folder / "sleep").write_text("sleep")
        (folder / "sleep").chmod(0o755)

    damage(cached_layer("example", fill).folder / "sleep")
    with pytest.raises(HarnessError, match=f"the cache is corrupt: .*sleep.*Delete {cache}/example "):
        cached_layer("example", fill)
