import subprocess
import sys

import pytest

from mountproof.architectures import this_architecture
from mountproof.hosts.bundle import elf
from mountproof.hosts.bundle.runtime import runtime_layer

pytestmark = pytest.mark.downloads


@pytest.fixture(scope="module")
def bundle():
    return runtime_layer(this_architecture(), print).folder


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def test_it_stays_small(bundle):
    assert megabytes(bundle / "task") < 6
    assert megabytes(bundle) < 100


def test_its_programs_change_only_with_its_revision(bundle):
    revision = bundle.name.rpartition("-")[2]
    programs = " ".join(sorted(path.name for path in (bundle / "bin").iterdir()))
    assert (revision, programs) == ("2", "cat df env ls mkdir python3 rm sh sleep")


def test_it_has_every_library_that_it_links_to(bundle):
    images = [path.read_bytes() for path in bundle.rglob("*") if path.is_file()]
    needed = {name for image in images if elf.is_elf(image) for name in elf.needed(image)}
    assert {"libc.so.6", "libstdc++.so.6"} <= needed
    assert needed <= {path.name for folder in ("lib", "libc") for path in (bundle / folder).iterdir()}


@pytest.mark.skipif(sys.platform != "linux", reason="runs Linux programs")
def test_python_runs_on_the_bundles_own_glibc(bundle):
    (loader,) = (bundle / "libc").glob("ld-linux*")
    code = "import grpc, ssl; print(open('/proc/self/maps').read())"
    argv = [loader, "--library-path", bundle / "libc", bundle / "bin/python3", "-B", "-c", code]
    maps = subprocess.run(argv, env={}, capture_output=True, text=True, check=True).stdout
    libraries = [line for line in maps.splitlines() if ".so" in line]
    assert libraries
    assert [line for line in libraries if str(bundle.resolve()) not in line] == []
