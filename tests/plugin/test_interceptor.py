from unittest.mock import ANY

import grpc
import pytest

from mountproof_plugin.names import id_for
from tests.plugin.processes import WRITER, eventually


def fault(rpc="Probe", **fields):
    """With every key, as the harness writes it."""
    unset = dict.fromkeys(["volume", "node", "times", "error", "delay", "hold"])
    return {"id": "1", "rpc": rpc, "skip": 0, **unset, **fields}


def test_a_call_is_two_lines_with_no_secret(plugin, store):
    plugin.create("data", capacity_range={"required_bytes": 1 << 40}, secrets={"password": "hunter2"})
    serving, start, end = store.events()
    common = {"format": 1, "time": ANY}
    where = {"node": "client-1", "type": "monolith"}
    assert serving == {**common, **where, "event": "serving", "pid": plugin.process.pid}
    assert start == {
        **common,
        **where,
        "event": "start",
        "call": end["call"],
        "rpc": "CreateVolume",
        "request": {
            "name": "data",
            "capacity_range": {"required_bytes": 1 << 40},
            "volume_capabilities": [WRITER],
            "secrets": {"password": "<redacted>"},
        },
    }
    assert end == {
        **common,
        "event": "end",
        "call": start["call"],
        "code": "OK",
        "message": "",
        "response": {"volume": {"volume_id": id_for("data"), "capacity_bytes": 1 << 40}},
        "injected": False,
    }
    assert not any(b"hunter2" in path.read_bytes() for path in store.path.rglob("*") if path.is_file())


def test_many_processes_share_one_journal_in_order(start, store):
    plugins = [start(node="a"), start(node="b")]
    for call in [plugin.begin("Probe") for plugin in plugins * 50]:
        call.result()
    assert len({event["call"] for event in store.events("start")}) == len(store.events("end")) == 100
    times = [event["time"] for event in store.events()]
    assert times == sorted(times)


def test_injected_errors_are_told_from_real_ones_and_do_no_work(plugin, store):
    folder = store.add_volume("data")
    store.set_faults(fault("DeleteVolume", volume="data", error="UNAVAILABLE"))
    assert plugin.code("DeleteVolume", volume_id="data") == "UNAVAILABLE"
    assert plugin.code("DeleteVolume", volume_id="..") == "INVALID_ARGUMENT"
    assert [(end["code"], end["injected"]) for end in store.events("end")] == [
        ("UNAVAILABLE", True),
        ("INVALID_ARGUMENT", False),
    ]
    assert folder.exists()


def test_counts_are_shared_and_outlive_a_restart(start, store):
    store.set_faults(fault(skip=1, times=2, error="ABORTED"))
    first, second = start(node="a"), start(node="b")
    assert [first.code("Probe"), second.code("Probe")] == ["OK", "ABORTED"]
    first.end()
    first = start(node="a")
    assert [first.code("Probe"), second.code("Probe")] == ["ABORTED", "OK"]


def test_two_errors_for_one_call_take_turns(plugin, store):
    store.set_faults(fault(times=1, error="ABORTED"), fault(id="2", times=1, error="INTERNAL"))
    assert [plugin.code("Probe") for _ in range(3)] == ["ABORTED", "INTERNAL", "OK"]


def test_a_call_names_the_faults_that_act_on_it_and_no_others(plugin, store):
    store.set_faults(
        fault(id="delays", times=1, delay=0.01),
        fault(id="fails", times=1, error="ABORTED"),
        fault(id="waits-its-turn", times=1, error="INTERNAL"),
        fault(id="skips", skip=5, delay=0.01),
        fault("NodeGetInfo", id="other-call", error="ABORTED"),
    )
    assert [plugin.code("Probe") for _ in range(3)] == ["ABORTED", "INTERNAL", "OK"]
    first, second, _ = (event["call"] for event in store.events("start"))
    named = [(event["call"], event["faults"]) for event in store.events("faulted")]
    assert named == [(first, ["delays", "fails"]), (second, ["waits-its-turn"])]


def test_node_is_the_requests_or_else_the_serving_one(start, store):
    a, b = start(node="a"), start(node="b")
    detach = "ControllerUnpublishVolume"
    store.set_faults(fault(node="b", error="ABORTED"), fault(detach, id="2", node="b", error="ABORTED"))
    assert [a.code("Probe"), b.code("Probe")] == ["OK", "ABORTED"]
    assert [a.code(detach, volume_id="v", node_id="b"), b.code(detach, volume_id="v", node_id="a")] == ["ABORTED", "OK"]


def test_create_is_matched_by_the_id_that_it_would_give(plugin, store):
    store.set_faults(fault("CreateVolume", volume=id_for("data"), error="ABORTED"))
    codes = [plugin.code("CreateVolume", name=name, volume_capabilities=[WRITER]) for name in ("data", "other")]
    assert codes == ["ABORTED", "OK"]


def test_a_delay_lies_between_start_and_end(plugin, store):
    store.set_faults(fault(delay=0.2))
    plugin.call("Probe")
    _, start, _, end = store.events()
    assert end["time"] - start["time"] >= 0.2


def test_held_calls_wait_before_their_work_and_starve_nothing(plugin, store):
    folder = store.add_volume("data")
    store.set_faults(fault("DeleteVolume", volume="data", hold="gate"))
    calls = [plugin.begin("DeleteVolume", volume_id="data") for _ in range(80)]
    eventually(lambda: len(store.events("held")) == 80, "every call to be held")
    assert plugin.code("DeleteVolume", volume_id="other") == "OK"
    assert folder.exists()
    assert not any(call.done() for call in calls)
    store.set_faults(fault(id="2", delay=1))
    assert {call.code().name for call in calls} == {"OK"}
    assert not folder.exists()


def test_the_error_follows_the_hold(plugin, store):
    store.set_faults(fault(hold="gate", error="ABORTED"))
    call = plugin.begin("Probe")
    eventually(lambda: store.events("held"), "the call to be held")
    (store.path / "faults.json").unlink()
    assert call.code().name == "ABORTED"
    _, start, faulted, held, resumed, end = store.events()
    assert faulted == {"format": 1, "event": "faulted", "call": start["call"], "time": ANY, "faults": ["1"]}
    assert held == {"format": 1, "event": "held", "call": start["call"], "time": ANY, "gate": "gate"}
    assert resumed == {"format": 1, "event": "resumed", "call": start["call"], "time": ANY}
    assert end["injected"]


def test_a_call_whose_caller_gave_up_still_does_its_work(plugin, store):
    folder = store.add_volume("data")
    store.set_faults(fault("DeleteVolume", hold="gate"))
    call = plugin.begin("DeleteVolume", volume_id="data")
    eventually(lambda: store.events("held"), "the call to be held")
    call.cancel()
    store.set_faults()
    eventually(lambda: store.events("end"), "the call to end")
    assert not folder.exists()


def test_a_bad_fault_file_is_named(plugin, store):
    store.set_faults(fault(error="BROKEN"))
    with pytest.raises(grpc.RpcError, match=r"faults\.json .*'BROKEN'"):
        plugin.call("Probe")


def test_an_unknown_call_passes_the_interceptor(plugin, store):
    assert plugin.channel.unary_unary("/csi.v1.Controller/GetCapacity").future(b"").code().name == "UNIMPLEMENTED"
    assert not store.events("start")


def test_a_fault_with_after_lets_the_call_take_effect_and_withholds_its_answer(plugin, store):
    folder = store.add_volume("data")
    store.set_faults(fault("DeleteVolume", hold="gate", error="UNAVAILABLE", after=True))
    call = plugin.begin("DeleteVolume", volume_id="data")
    eventually(lambda: store.events("held"), "the answer to be held")
    assert (folder.exists(), call.done(), store.events("end")[0]["withheld"]) == (False, False, True)
    store.set_faults()
    assert call.code() == grpc.StatusCode.UNAVAILABLE
    assert [event["event"] for event in store.events()][-4:] == ["end", "held", "resumed", "answered"]


def test_a_probe_can_succeed_and_say_that_the_plugin_is_not_ready(store, start):
    plugin = start()
    store.set_faults(fault(ready=False, times=1))
    assert [plugin.call("Probe").ready.value for _ in range(2)] == [False, True]
