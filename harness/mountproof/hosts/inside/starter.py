"""Forks a supervisor for each connection that is handed to it on stdin, and ends when that closes.

A supervisor forks its hosts' inits, and those fork the helpers and plugins, so one run imports each of them only once.
"""

import gc
import os
import signal
import socket
from contextlib import suppress

from mountproof.hosts.inside import forks, supervisor


def main() -> None:
    forks.allow_libraries()
    from mountproof_plugin.__main__ import load

    load()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    harness = socket.socket(fileno=0)
    while callers := socket.recv_fds(harness, 1, 1)[1]:
        forks.fork_for(socket.socket(fileno=callers[0]), "supervisor", lambda caller: supervisor.main())
    # With SIGCHLD ignored, this returns once every supervisor is gone, so that none is left for init to reap.
    with suppress(ChildProcessError):
        os.wait()
