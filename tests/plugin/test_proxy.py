"""The recording proxy, with the fake plugin as the user's driver."""

import json
import os
import re
import select
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest

from mountproof_plugin.csi import RPCS
from mountproof_plugin.interceptor import Interceptor
from mountproof_plugin.proxy.forwarding import Forwarder, open_to_tasks, unique_name
from mountproof_plugin.proxy.resources import Resources
from mountproof_plugin.proxy.upstream import METHODS, Upstream
from mountproof_plugin.server import listen
from tests.plugin.processes import COMMAND, DEADLINE, WRITER, Plugin, Store, eventually

PROXY = [sys.executable, "-m", "mountproof_plugin.proxy"]
FAKE = [*COMMAND, "serve", "--store", "${MOUNTPROOF_SHARED}", "--node=id-${MOUNTPROOF_NODE}", "--type", "monolith"]
PREFIX = "mountproof-0123456789-"


def configure(store, command=FAKE, start_timeout=DEADLINE, **env):
    settings = {
        "launches": {"monolith": {"command": command, "env": env}},
        "prefix": PREFIX,
        "start_timeout": start_timeout,
    }
    (store.path / "driver.json").write_text(json.dumps(settings))


def argv(store, action):
    return [*PROXY, action, "--store", store.path, "--node", "client-1", "--type", "monolith"]


def act(store, action, request=""):
    (store.path / "request.json").write_text(request)
    return subprocess.run(argv(store, action), capture_output=True, text=True, timeout=DEADLINE)


def left(store):
    return json.loads(act(store, "left").stdout)


@pytest.fixture
def storage(store):
    """The driver's own store."""
    configure(store)
    return Store(store.path / "shared")


@pytest.fixture
def proxy(store, storage, sockets):
    plugin = Plugin(argv(store, "serve"), sockets / "csi.sock")
    try:
        plugin.connect(store)
        yield plugin
    finally:
        plugin.process.terminate()
        plugin.process.wait()
        plugin.end()


def stop(proxy):
    proxy.process.terminate()
    assert proxy.process.wait(DEADLINE) == 0


def test_a_call_is_journalled_under_nomads_name_and_made_under_a_unique_one(proxy, store, storage):
    volume = proxy.create("team-a.data", secrets={"password": "hunter2"})
    (ours,), (theirs,) = store.events("start"), storage.events("start")
    assert ours["request"]["name"] == "team-a.data"
    assert theirs["request"]["name"].startswith(f"{PREFIX}team-a-data-")
    assert list(theirs["request"]["secrets"]) == ["password"]
    assert store.events("end")[0]["response"]["volume"]["volume_id"] == volume.volume_id
    assert "hunter2" not in (store.path / "journal.jsonl").read_text()


def test_a_fault_keeps_a_call_from_the_driver_and_the_drivers_own_error_comes_through(proxy, store, storage):
    store.set_faults({"id": "1", "rpc": "ListVolumes", "error": "INTERNAL"})
    assert proxy.code("ListVolumes") == "INTERNAL"
    assert storage.events("start") == []
    assert [each["faults"] for each in store.events("faulted")] == [["1"]]
    assert proxy.code("ControllerPublishVolume", volume_id="none", node_id="n") == "NOT_FOUND"
    assert [(each["injected"], each["message"]) for each in store.events("end")] == [
        (True, "injected by fault 1"),
        (False, "there is no volume 'none'"),
    ]


def test_what_is_left_is_detached_and_deleted_with_its_secrets(proxy, store, storage):
    kept, gone = (proxy.create(name, secrets={"password": "x"}).volume_id for name in ("kept", "gone"))
    proxy.call("DeleteVolume", volume_id=gone)
    proxy.call("ControllerPublishVolume", volume_id=kept, node_id="id-client-1")
    proxy.call("CreateSnapshot", name="nightly", source_volume_id=kept)
    assert proxy.code("CreateVolume", name="refused") == "INVALID_ARGUMENT"
    foreign = storage.add_volume("someone-elses")
    proxy.call("ControllerPublishVolume", volume_id=foreign.name, node_id="id-client-1")
    stop(proxy)
    assert [each.split()[1] for each in left(store)] == ["volume", "snapshot"]
    before = len(storage.events("start"))

    assert [act(store, each).returncode for each in ("unmount", "release", "delete")] == [0, 0, 0]

    calls = storage.events("start")[before:]
    assert [each["rpc"] for each in calls] == [*["ControllerUnpublishVolume"] * 2, "DeleteSnapshot", "DeleteVolume"]
    assert list(calls[-1]["request"]["secrets"]) == ["password"]
    assert [*storage.path.glob("volumes/*"), *storage.path.glob("snapshots/*")] == [foreign]
    assert left(store) == []


def test_a_volume_whose_creation_was_never_answered_is_found_and_deleted(proxy, store, storage):
    storage.set_faults({"id": "1", "rpc": "CreateVolume", "hold": "gate"})
    _call = proxy.begin("CreateVolume", name="data", volume_capabilities=[WRITER])
    eventually(lambda: storage.events("held"), "the call to reach the driver")
    pid = storage.events("serving")[0]["pid"]
    private = re.findall("MOUNTPROOF_SOCKET=([^\0]+)/", Path(f"/proc/{pid}/environ").read_text())[0]
    with os.fdopen(os.pidfd_open(pid)) as driver:
        proxy.process.kill()
        assert select.select([driver], [], [], DEADLINE)[0], "the driver outlived the proxy"
    shutil.rmtree(private)
    storage.set_faults()
    assert left(store) == [f"the volume {unique_name(PREFIX, 'data')} (if it was made)"]
    assert act(store, "delete").returncode == 0
    assert [each["rpc"] for each in storage.events("start")] == ["CreateVolume", "CreateVolume", "DeleteVolume"]
    assert left(store) == []


def test_one_volume_that_cannot_be_deleted_is_named_and_spares_no_other(proxy, store, storage):
    _, stuck = (proxy.create(name).volume_id for name in ("fine", "stuck"))
    stop(proxy)
    storage.set_faults({"id": "1", "rpc": "DeleteVolume", "volume": stuck, "error": "INTERNAL"})
    done = act(store, "delete")
    assert (done.returncode, done.stderr) == (1, "DeleteVolume failed with INTERNAL: injected by fault 1\n")
    assert left(store) == [f"the volume {unique_name(PREFIX, 'stuck')} (ID {stuck})"]


def test_storage_is_made_by_the_running_driver_which_may_keep_its_state_in_memory(store, proxy):
    configure(store, ["false"])  # A second instance could not start.
    request = json.dumps({"name": "data", "volume_capabilities": [WRITER]})
    made = json.loads(act(store, "create", request).stdout)
    assert left(store) == [f"the volume {unique_name(PREFIX, 'data')} (ID {made['volume_id']})"]
    assert "CreateVolume" not in (store.path / "journal.jsonl").read_text()
    assert "code = INVALID_ARGUMENT desc = volume_capabilities" in act(store, "create", '{"name": "other"}').stderr
    stop(proxy)
    assert "exited with status 1 before it opened its socket" in act(store, "create", request).stderr


def test_storage_is_made_without_nomad_and_owed_like_any_other(store, storage):
    storage.configure(volume_context={"share": "/exports"})
    made = json.loads(act(store, "create", json.dumps({"name": "data", "volume_capabilities": [WRITER]})).stdout)
    assert made["volume_context"] == {"share": "/exports"}
    assert left(store) == [f"the volume {unique_name(PREFIX, 'data')} (ID {made['volume_id']})"]
    assert "code = INVALID_ARGUMENT desc = volume_capabilities" in act(store, "create", '{"name": "other"}').stderr
    assert len(left(store)) == 1


def test_a_survey_gives_the_drivers_abilities_and_its_id_for_the_node(store, storage):
    storage.configure(capabilities=["staging"])
    found = json.loads(act(store, "capabilities").stdout)
    assert (found["name"], found["node_id"]) == ("fake.csi.mountproof", "id-client-1")
    assert found["abilities"] == ["controller", "create", "staging", "stats"]


@pytest.mark.parametrize(
    ("command", "message", "output"),
    [
        (["sh", "-c", "echo $WORD; exec sleep 60"], "the plugin never opened its socket", "at client-1 ${OTHER}\n"),
        (["sh", "-c", "echo no config >&2; exit 7"], "exited with status 7 before it opened its socket", "no config\n"),
        (["no-such-driver"], "'no-such-driver', or its interpreter, does not exist", ""),
        (["/etc/passwd"], "'/etc/passwd': Permission denied", ""),
    ],
)
def test_a_driver_that_does_not_start(store, command, message, output):
    configure(store, command, start_timeout=1, WORD="at ${MOUNTPROOF_NODE} ${OTHER}")
    done = act(store, "capabilities")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert (store.path / "driver-logs/client-1.log").read_text() == output


@pytest.fixture
def through(store, sockets):
    """A channel to the proxy, before a driver that has these handlers."""
    with ExitStack() as stack:

        def through(service, **handlers):
            driver = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(service, handlers)])
            driver.add_insecure_port(f"unix://{sockets}/driver.sock")
            driver.start()
            stack.callback(driver.stop, None)
            forwarder = Forwarder(Upstream(sockets / "driver.sock"), Resources(store.path, "client-1"), PREFIX)
            stack.callback(listen(sockets / "csi.sock", forwarder, Interceptor(store.path, "n", "node")).stop, None)
            return stack.enter_context(grpc.insecure_channel(f"unix://{sockets}/csi.sock"))

        yield through


def test_an_unknown_call_passes_untouched(through, store):
    def echo(request, context):
        context.set_trailing_metadata([("seen", dict(context.invocation_metadata())["trace"])])
        return request[::-1]

    def count(request, context):
        yield from (b"1", b"2")
        context.abort(grpc.StatusCode.DATA_LOSS, "and no more")

    channel = through(
        "vendor.Extras",
        Echo=grpc.unary_unary_rpc_method_handler(echo),
        Count=grpc.unary_stream_rpc_method_handler(count),
    )
    answer, call = channel.unary_unary("/vendor.Extras/Echo").with_call(b"\xff\0no proto", metadata=[("trace", "7")])
    assert (answer, dict(call.trailing_metadata())) == (b"otorp on\0\xff", {"seen": "7"})
    stream = channel.unary_stream("/vendor.Extras/Count")(b"", timeout=DEADLINE)
    assert [next(stream), next(stream)] == [b"1", b"2"]
    assert (stream.code(), stream.details()) == (grpc.StatusCode.DATA_LOSS, "and no more")
    assert channel.unary_unary("/vendor.Extras/Missing").future(b"").code() == grpc.StatusCode.UNIMPLEMENTED
    assert store.events("start") == []


def test_fields_of_a_later_specification_pass_both_ways(through):
    later = b"\xfa\x06\x05later"  # Field 111.
    channel = through("csi.v1.Node", NodeUnstageVolume=grpc.unary_unary_rpc_method_handler(lambda raw, _: raw))
    method = METHODS["NodeUnstageVolume"]
    request = RPCS[method].request(volume_id="v").SerializeToString() + later
    assert channel.unary_unary(method)(request, timeout=DEADLINE) == request


def test_unique_names_are_short_and_keep_apart_what_was_apart():
    names = {unique_name(PREFIX, name) for name in ("a.b", "a-b", "A.B", "é" * 200, "x" * 200, "x" * 201)}
    assert len(names) == 6
    assert all(len(name) <= 63 and name.isascii() and name == name.lower() for name in names)


@pytest.mark.parametrize(("content", "mode"), [("lost+found", 0o777), ("payroll", 0o700)])
def test_only_an_empty_volume_is_opened_to_tasks(tmp_path, content, mode):
    tmp_path.chmod(0o700)
    (tmp_path / content).mkdir()
    open_to_tasks(str(tmp_path))
    assert tmp_path.stat().st_mode & 0o777 == mode
