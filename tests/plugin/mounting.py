"""A mount namespace for a plugin to mount in, and calls to it with the paths that Nomad would give."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.plugin.processes import WRITER

SET_UP = """
mount --bind "$1" "$1"; mount --make-shared "$1"
mount -t tmpfs tmpfs "$2"
echo ready; read -r _
"""


class Host:
    """A mount namespace of the test's own, laid out as a Nomad client's is."""

    def __init__(self, pid, top):
        self.pid, self.top = pid, top
        self.enter = ["nsenter", f"--mount=/proc/{pid}/ns/mnt"]
        self.folder = top / "data dir/csi/fake"
        self.view = top / "run/csi"
        self.flags = ["--host-dir", self.folder, "--view", self.view]

    def run(self, *command):
        subprocess.run([*self.enter, *command], check=True)

    def path(self, relative):
        return Path(f"/proc/{self.pid}/root{self.folder}") / relative

    def mounts(self):
        """All that was mounted after the set-up, with a stacked mount listed each time."""
        lines = Path(f"/proc/{self.pid}/mountinfo").read_text().splitlines()
        points = [Path(line.split()[4].replace("\\040", " ")) for line in lines]
        ours = [point for point in points if self.top in point.parents and point.parent != self.top]
        return sorted(str(point).removeprefix(f"{self.folder}/") for point in ours)


@contextmanager
def running_host(tmp_path):
    folders = [tmp_path / "data dir", tmp_path / "run"]
    for folder in folders:
        folder.mkdir()
    command = ["unshare", "--mount", "--propagation", "private", "sh", "-ec", SET_UP, "sh", *folders]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield Host(holder.pid, tmp_path)


class Node:
    """Calls a plugin on that host with the paths that Nomad would."""

    def __init__(self, plugin, view):
        self.plugin, self.view = plugin, view
        self.staging = f"{view}/staging/data"

    def stage(self, volume_id="a"):
        fields = {"volume_id": volume_id, "staging_target_path": self.staging, "volume_capability": WRITER}
        return self.plugin.code("NodeStageVolume", **fields)

    def unstage(self):
        return self.plugin.code("NodeUnstageVolume", volume_id="a", staging_target_path=self.staging)

    def publish(self, alloc="1", volume_id="a", **fields):
        paths = {"staging_target_path": self.staging, "target_path": f"{self.view}/per-alloc/{alloc}"}
        return self.plugin.code("NodePublishVolume", volume_id=volume_id, **{**paths, **fields})

    def unpublish(self, alloc="1"):
        return self.plugin.code("NodeUnpublishVolume", volume_id="a", target_path=f"{self.view}/per-alloc/{alloc}")
