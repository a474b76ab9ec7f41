import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.plugin.mounting import running_host
from tests.plugin.processes import COMMAND, Plugin, Store

collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def sockets():
    """pytest's own folders can be too long for a socket's path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def start(store, sockets):
    with ExitStack() as stack:

        def start(*extra, node="client-1", kind="monolith", prefix=(), socket=None):
            command = [*prefix, *COMMAND, "serve", "--store", store.path, "--node", node, "--type", kind, *extra]
            plugin = Plugin(command, socket or sockets / node / kind / "csi.sock")
            stack.callback(plugin.end)
            plugin.connect(store)
            return plugin

        yield start


@pytest.fixture
def plugin(start):
    return start()


@pytest.fixture
def host(tmp_path):
    with running_host(tmp_path) as host:
        yield host
