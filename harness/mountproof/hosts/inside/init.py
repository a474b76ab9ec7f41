"""A host's pid 1. It starts the helper, forks a fake plugin for each task that asks, and ends when the helper does."""

import os
import select
import signal
import socket
from pathlib import Path

from mountproof.hosts import paths
from mountproof.hosts.inside import forks, helper, wire


def main() -> None:
    os.environ.clear()
    os.environ["PATH"] = paths.PATH
    Path("/proc/self/comm").write_text("init")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then reaps every orphan.
    tasks = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    Path(paths.PLUGIN_STARTER).unlink(missing_ok=True)
    os.umask(0o077)
    tasks.bind(paths.PLUGIN_STARTER)
    os.umask(0o022)
    tasks.listen()
    ended, alive = os.pipe()
    if os.fork() == 0:
        os.dup2(alive, 3, inheritable=False)
        forks.become("helper", helper.main, keep=3)
    os.close(alive)
    while ended not in select.select([ended, tasks.fileno()], [], [])[0]:
        forks.fork_for(tasks.accept()[0], "plugin", _serve_csi)


def _serve_csi(task: socket.socket) -> None:
    """Nomad stops and kills the task, so the plugin lives only as long as that does."""
    forks.allow_libraries()
    from mountproof_plugin.__main__ import main as serve

    def follow() -> None:
        try:
            task.recv(1)
        finally:
            os._exit(0)

    wire.in_background(follow)
    serve()
