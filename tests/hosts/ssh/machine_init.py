"""Pid 1 of a test machine: gives it accounts and folders of its own, and starts sshd for each connection."""

import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from mountproof.hosts.inside import kernel
from mountproof.hosts.inside.netlink import LOOPBACK, Netlink


def main(folder, descriptor=None):
    assert os.getpid() == 1, "the signal below is for this machine's own processes"
    for name in ("etc/passwd", "etc/shadow", "etc/group", "etc/sudoers", "var/cache", "var/tmp"):
        kernel.mount(f"{folder}/{name}", f"/{name}", flags=kernel.BIND)
    kernel.mount("tmpfs", "/run", "tmpfs", options="mode=755")
    for name in ("sshd", "home"):
        Path("/run", name).mkdir(0o755)
    kernel.mount(f"{folder}/home", "/run/home", flags=kernel.BIND)
    socket.sethostname("localhost")  # sudo looks it up.
    Netlink().set_link(LOOPBACK, up=True)
    listener = socket.socket(fileno=int(descriptor)) if descriptor else socket.create_server(("127.0.0.1", 22))
    signal.signal(signal.SIGCHLD, lambda *_: reap())
    print("ready", flush=True)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            argv = ["/usr/sbin/sshd", "-i", "-f", f"{folder}/sshd_config", "-E", f"{folder}/sshd.log"]
            subprocess.Popen(argv, stdin=connection, stdout=connection, stderr=subprocess.DEVNULL, env={})
    # Supervisors get the time to remove their cgroups, which would outlast the namespaces.
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGTERM)
        os.kill(-1, signal.SIGCONT)
    deadline = time.monotonic() + 30
    while reap() and time.monotonic() < deadline:
        time.sleep(0.01)


def reap():
    """Reap the children that have ended, and tell whether any are left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


if __name__ == "__main__":
    main(*sys.argv[1:])
