"""Runs our programs in forks of a process that has done their imports, which take most of a program's CPU time."""

import gc
import json
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

_LONGEST_REQUEST = 2**20


def become(name: str, program: Callable[[], object], *, keep: int = 2) -> NoReturn:
    """Run a program in a fresh fork, as if it had been executed. The descriptors above `keep` are closed."""
    status = 1
    try:
        gc.freeze()  # The parent's objects must never close a descriptor whose number has been given out again.
        gc.enable()
        # The hosts' Python closes each number of a range in turn, and the limit on descriptors may be a billion.
        os.closerange(keep + 1, max(map(int, os.listdir("/proc/self/fd"))) + 1)  # noqa: PTH208
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        Path("/proc/self/comm").write_text(name)
        program()
        status = 0
    except SystemExit as error:
        os.write(2, f"{error}\n".encode(errors="replace"))
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def fork_for(caller: socket.socket, name: str, program: Callable[[socket.socket], object]) -> None:
    """Run a program for whoever is at the other end of a connection, which closes when the program ends.

    The caller sends its stdin, stdout and stderr with the JSON of its arguments and environment, and gets the pid.
    """

    def run() -> None:
        connection = socket.socket(fileno=3)
        request, streams, _, _ = socket.recv_fds(connection, _LONGEST_REQUEST, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        arguments, environment = json.loads(request)
        sys.argv = [name, *arguments]
        os.environ.update(environment)
        os.setsid()
        connection.send(b"%d" % os.getpid())
        program(connection)

    with caller:
        if os.fork() == 0:
            os.dup2(caller.fileno(), 3)
            become(name, run, keep=3)


def allow_libraries() -> None:
    """Our programs start without `site`, since only the plugin needs more than the standard library."""
    if (folder := str(Path(os.__file__).with_name("site-packages"))) not in sys.path:
        sys.path.append(folder)


def move_imports(moved: dict[str, str]) -> None:
    """Go on importing after the root has changed. `moved` has the new place of each folder by its old one."""

    def move(places: Any) -> list[str]:
        return [
            next((new + each[len(old) :] for old, new in moved.items() if f"{each}/".startswith(f"{old}/")), each)
            for each in places
        ]

    for module in list(sys.modules.values()):
        if places := getattr(module, "__dict__", {}).get("__path__"):
            module.__path__ = move(places)
    sys.path[:] = move(sys.path)
    os.__file__ = move([os.__file__])[0]
