"""Loop devices and FUSE in a host, and reading a mount whose server is gone."""

import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mountproof.hosts import open_backend, paths
from mountproof.hosts.interface import HostSpec
from tests.hosts.waiting import until

pytestmark = [pytest.mark.root, pytest.mark.downloads]

# It mounts a FUSE filesystem, and never answers the kernel.
SILENT_SERVER = """
import ctypes, os, time
os.mkdir("/tmp/volume")
options = f"fd={os.open('/dev/fuse', os.O_RDWR)},rootmode=40000,user_id=0,group_id=0"
assert ctypes.CDLL(None).mount(b"silent", b"/tmp/volume", b"fuse", 0, options.encode()) == 0
time.sleep(600)
"""
HOLDER = """
import time
from mountproof.hosts import open_backend, paths
from mountproof.hosts.interface import HostSpec
host = open_backend("namespaces").start([HostSpec("client-1", "client", loop_devices=2)], []).hosts["client-1"]
attach = "import pathlib, sys, mountproof_plugin.block as block; block.attach(pathlib.Path(sys.argv[1]), 'client-1')"
assert host.run([paths.PYTHON, "-c", attach, paths.STORE]).status == 0
listed = host.run(["sh", "-c", "for each in /dev/*; do test -b $each && echo ${each#/dev/}; done"])
print(*listed.stdout.split(), flush=True)
time.sleep(600)
"""


def test_a_mount_that_hangs_or_is_dead_is_read_as_such():
    with closing(open_backend("namespaces")) as backend:
        host = backend.start([HostSpec("client-1", "client", fuse=True)], []).hosts["client-1"]
        pid = host.spawn([paths.PYTHON, "-c", SILENT_SERVER], log="/tmp/log")
        until(lambda: "/tmp/volume" in host.mountinfo(), "the mount")

        def read():
            return host.snapshot(reads=["/tmp/volume"], variable="NONE", folders="/none").reads["/tmp/volume"]

        assert read() == read() == {paths.READ_ERROR: "it does not answer"}
        host.signal(pid, "SIGKILL")
        until(lambda: "not connected" in read()[paths.READ_ERROR], "the mount to read as dead")


def test_a_host_has_only_its_own_block_devices_and_they_go_when_the_harness_is_killed():
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdout=subprocess.PIPE, text=True) as holder:
        try:
            names = holder.stdout.readline().split()
            own = [Path("/sys/block", name) for name in names if name not in ("loop0", "loop1")]
            assert (len(names), len(own)) == (4, 2)
            assert sum((each / "loop").exists() for each in own) == 1
        finally:
            holder.send_signal(signal.SIGKILL)
    until(lambda: not any(each.exists() for each in own), "the loop devices to go", timeout=60)
