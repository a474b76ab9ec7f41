"""Two machines with a real sshd, each in namespaces of its own with no route out, and a home to reach them from.

`front` answers on a port of our loopback. `back` listens only on front's loopback, so it takes a jump.
Both let in root, `admin` (who has sudo) and `careful` (whose sudo wants a password).
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from mountproof.hosts import open_backend
from mountproof.releases.cache import cache_folder

USERS = {"root": 0, "admin": 61001, "careful": 61002}

AWKWARD = '/var/cache/it\'s a "cache" $(touch owned) `id`; é*'


def new_key(path, kind="ed25519", passphrase=""):
    """Make a key pair, and return the public key."""
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", "", "-f", path], check=True)
    return Path(f"{path}.pub").read_text().strip()


class Machine:
    def __init__(self, folder, authorized):
        self.folder = folder
        for name in ("etc", "var/cache", "var/tmp", *(f"home/{user}" for user in USERS)):
            (folder / name).mkdir(parents=True)
        self.host_keys = {kind: new_key(folder / kind, kind) for kind in ("ed25519", "ecdsa")}
        accounts = USERS | {"sshd": 61003, "nobody": 65534}
        files = {
            "etc/passwd": [f"{name}:x:{uid}:{uid}::/run/home/{name}:/bin/bash" for name, uid in accounts.items()],
            "etc/shadow": [f"{name}:*:19000:0:99999:7:::" for name in accounts],
            "etc/group": [f"{name}:x:{uid}:" for name, uid in accounts.items()],
            "etc/sudoers": ["Defaults use_pty", "admin ALL=(root) NOPASSWD: ALL", "careful ALL=(root) ALL"],
            "home/keys": [authorized],
            "home/admin/.bashrc": ["echo Welcome; printf 'no newline'; umask 077"],
            "sshd_config": [
                *(f"HostKey {folder / kind}" for kind in self.host_keys),
                "AuthorizedKeysFile /run/home/keys",
                "AuthenticationMethods publickey",
                "StrictModes no",
            ],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join([*lines, ""]))
        for path in (folder / "home", *(folder / "home").rglob("*")):
            path.chmod(0o755)
        for name in ("passwd", "group", "sudoers"):
            (folder / "etc" / name).chmod(0o444)

    @contextmanager
    def running(self, *, listener=None, behind=None):
        network = ["nsenter", f"--net=/proc/{behind.pid}/ns/net", "unshare"] if behind else ["unshare", "--net"]
        descriptors = [listener.fileno()] if listener else []
        argv = [*network, "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", sys.executable]
        argv += [Path(__file__).with_name("machine_init.py"), self.folder, *map(str, descriptors)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(argv, pass_fds=descriptors, start_new_session=True, **pipes) as process:
            assert process.stdout.readline() == b"ready\n"
            self.pid = process.pid
            yield self

    def processes(self):
        """Map our pid for each process of the machine, except its init, to the command line.

        Hosts' processes count too.
        """
        parents, found = {}, {}
        for status in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                parents[int(status.parent.name)] = int(status.read_bytes().rpartition(b")")[2].split()[1])
        level = [pid for pid, parent in parents.items() if parent == self.pid]
        while level := [pid for pid, parent in parents.items() if parent in level]:
            for pid in level:
                with suppress(OSError):
                    found[pid] = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").replace("\0", " ").strip()
        return found

    def signal_sshd(self, number):
        """Signal the sshd of every connection to this machine, but none of the programs that they started."""
        for pid, command in self.processes().items():
            if command.removeprefix("/usr/sbin/").startswith("sshd"):
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

    def mounts(self):
        return [line.split()[4] for line in Path(f"/proc/{self.pid}/mountinfo").read_text().splitlines()]

    def clusters(self):
        return [path.name for path in (self.folder / "var/tmp").iterdir()]


def cgroups_of(clusters):
    return [top for top, _, _ in os.walk("/sys/fs/cgroup") if any(name in top for name in clusters)]


class SshServers:
    def __init__(self, folder, stack):
        self.folder = folder
        self.key = folder / "key"
        public = new_key(self.key)
        self.front, self.back = Machine(folder / "front", public), Machine(folder / "back", public)
        self.machines = [self.front, self.back]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            stack.enter_context(self.front.running(listener=listener))
        stack.enter_context(self.back.running(behind=self.front))
        self.address = f"127.0.0.1:{self.port}"
        self.entries = [
            {"name": "front", "host": "127.0.0.1", "port": self.port, "user": "root", "key": "a key"},
            {"host": "back", "cache": AWKWARD},
        ]

    def new_home(self):
        home = Path(tempfile.mkdtemp(dir=self.folder, prefix="home "))
        (home / ".ssh").mkdir()
        for name in (".ssh/id_ed25519", "a key"):
            shutil.copy(self.key, home / name)
        (home / ".ssh/known_hosts").write_text(
            f"[127.0.0.1]:{self.port} {self.front.host_keys['ed25519']}\n127.0.0.1 {self.back.host_keys['ecdsa']}\n"
        )
        (home / ".ssh/config").write_text(
            f"Host back\n  HostName 127.0.0.1\n  User admin\n  ProxyJump careful@{self.address}\n"
        )
        return home

    def environment(self, home):
        return {"HOME": str(home), "MOUNTPROOF_CACHE": str(cache_folder()), "SSH_AUTH_SOCK": ""}

    def inventory(self, home, entries=None):
        (home / "machines.yaml").write_text(json.dumps({"machines": entries or self.entries}, indent=1))
        return home / "machines.yaml"

    def open_backend(self, entries=None, *, home=None, say=print):
        home = home or self.new_home()
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.environment(home).items():
                patch.setenv(name, value)
            return open_backend("ssh", inventory=self.inventory(home, entries), say=say)


@contextmanager
def start_ssh_servers():
    tools = ("/usr/sbin/sshd", "ssh-keygen", "sudo", "unshare", "nsenter")
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}: tests/debian-packages.txt")
    with tempfile.TemporaryDirectory(prefix="mountproof-sshd-", dir="/tmp") as folder, ExitStack() as stack:
        yield SshServers(Path(folder), stack)
