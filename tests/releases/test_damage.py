"""What a user is told when the cache is damaged, or its disk is full."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.releases.mirror import lookalike
from tests.saved_runs import mountproof

# The disk is gone with the namespace, so what was left on it is listed from inside.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size=$0 tmpfs "$MOUNTPROOF_CACHE" || exit
"$@"; status=$?
find "$MOUNTPROOF_CACHE" -type f -size +0
exit $status
"""


def flipped(content):
    return content[:-1] + bytes([content[-1] ^ 1])


@pytest.mark.parametrize("damage", [lambda content: content[:-10], flipped, lambda content: b""])
def test_a_damaged_binary_is_an_error_whose_remedy_works(mirror, releases, capsys, damage):
    mirror.publish("1.7.7")
    path = releases.resolve("1.7.7").path
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    assert mountproof("fetch", "1.7.7", "--source", "hashicorp", "--arch", "amd64") == 3
    said = capsys.readouterr().err
    assert said.startswith(f"error: the cached {path} is corrupt")
    assert f"Delete {path.parent} " in said
    shutil.rmtree(path.parent)
    assert releases.resolve("1.7.7").path.read_bytes() == whole


@pytest.mark.root
@pytest.mark.parametrize(
    ("source", "size"),
    [
        pytest.param("hashicorp", "512k", id="download"),
        pytest.param("hashicorp", "1536k", id="unpacking"),
        pytest.param("conda-forge", "4k", id="index", marks=pytest.mark.downloads),
    ],
)
def test_a_full_disk_is_an_error_that_names_it_and_leaves_nothing(mirror, cache, source, size):
    mirror.publish("1.7.7", lookalike(os.urandom(1 << 20)))
    cache.mkdir()
    fetch = [sys.executable, "-m", "mountproof", "fetch", "1.7.7", "--source", source, "--arch", "amd64"]
    done = subprocess.run(["unshare", "-m", "sh", "-c", ON_A_SMALL_DISK, size, *fetch], capture_output=True, text=True)
    assert done.returncode == 3
    assert f"error: could not use the cache in {cache}: [Errno 28] No space left on device. Make room" in done.stderr
    assert [line for line in done.stdout.splitlines() if "/index/" not in line] == []
