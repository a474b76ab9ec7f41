import signal
import subprocess
import sys

import pytest

from mountproof_plugin import wait
from tests.plugin.processes import DEADLINE, eventually, startup_error


def serve(store):
    return ["serve", "--store", store.path, "--node", "client-1", "--type", "node"]


def waiting(socket, seconds):
    command = [sys.executable, "-IS", wait.__file__, str(seconds)]
    return subprocess.Popen(command, env={"CSI_ENDPOINT": f"unix://{socket}"}, stderr=subprocess.PIPE, text=True)


def test_wait_ends_when_the_plugin_listens_and_needs_no_library(start, sockets):
    socket = sockets / "new" / "csi.sock"
    with waiting(socket, DEADLINE) as process:
        start(socket=socket)
        assert (process.communicate()[1], process.returncode) == ("", 0)


def test_a_stale_socket_satisfies_no_wait_and_is_replaced(start):
    first = start()
    first.end()
    assert first.socket.is_socket()
    with waiting(first.socket, 0.1) as process:
        assert process.communicate()[1].startswith(f"{first.socket} accepted no connection in 0.1 s")
    assert process.returncode == 1
    assert start().call("Probe").ready.value


def test_a_deferred_module_is_imported_when_it_is_first_used():
    program = """
import sys
from mountproof_plugin.deferred import defer
defer("asyncio")
import asyncio
print("asyncio.events" in sys.modules, asyncio.run(asyncio.sleep(0, "ran")), "asyncio.events" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False ran True\n"


def test_the_socket_path_is_not_read_as_a_url(start, sockets):
    assert start(socket=sockets / "a%41b" / "csi.sock").socket.is_socket()


def test_sigterm_does_not_wait_for_a_held_call(plugin, store):
    store.set_faults({"id": "1", "rpc": "Probe", "hold": "gate"})
    call = plugin.begin("Probe")
    eventually(lambda: store.events("held"), "the call to be held")
    plugin.process.send_signal(signal.SIGTERM)
    assert plugin.process.wait(DEADLINE) == 0
    assert call.code().name == "UNAVAILABLE"


@pytest.mark.parametrize(
    ("endpoint", "said"),
    [("", "must be unix://"), ("unix://csi.sock", "absolute"), ("unix:///" + "x" * 107, "too long")],
)
def test_a_bad_endpoint_is_refused(store, endpoint, said):
    assert said in startup_error(*serve(store), endpoint=endpoint)


def test_a_file_at_the_socket_path_is_kept(store, sockets):
    (sockets / "file").write_text("precious")
    assert "is not a socket" in startup_error(*serve(store), endpoint=f"unix://{sockets}/file")
    assert (sockets / "file").read_text() == "precious"


@pytest.mark.parametrize(
    "settings",
    [{"capabilities": ["stagin"]}, {"topology": {"a": {"zone": 1}}}, {"volume_limit": -1}, {"volume_contxt": {}}],
)
def test_bad_settings_are_refused(store, sockets, settings):
    store.configure(**settings)
    said = startup_error(*serve(store), endpoint=f"unix://{sockets}/csi.sock")
    assert "plugin.json" in said
    assert next(iter(settings)) in said
