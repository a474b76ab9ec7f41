import logging
from types import SimpleNamespace

import pytest

from mountproof.errors import Unsupported
from mountproof.history.views import MountView
from mountproof.hosts.interface import Completed, HostLost
from mountproof.nomad import layout
from mountproof.nomad.volumes import volume_json
from mountproof.runner.storage.csi_driver import ProxiedCsiDriver
from mountproof.runner.storage.fake_plugin import FakePlugin
from mountproof.runner.storage.mount_attribution import MountAttribution
from mountproof.runner.storage.revocable_hosts import RevocableHosts
from mountproof_plugin.names import id_for
from tests.histories import History, scenario

OWN = "plugin: {command: [driver]}"
STAGING, TARGET = "staging/data/rw", "per-alloc/a/data/rw"


def mount(path, number, source="8:1:/"):
    return MountView(path=path, id=number, backing=None, source=source)


def tell(history, rpc, volume, code="OK", **paths):
    request = {"volume_id": volume} | {key: f"{layout.PLUGIN_VIEW}/{path}" for key, path in paths.items()}
    call = str(len(history.records))
    history.journal("start", call=call, rpc=rpc, node="client-1", request=request)
    history.close_call(call, code)


def backings(attribution, *mounts):
    return [each.backing for each in attribution.attribute("client-1", mounts)]


def test_a_mount_is_attributed_to_the_call_that_made_it():
    history = History(OWN, "steps: [run: web]")
    attribution, staged = MountAttribution(history.judge.state), mount(STAGING, 1)
    assert backings(attribution, staged) == [None]
    for volume, code in (("failed", "INTERNAL"), ("first", "OK"), ("second", "OK")):
        tell(history, "NodeStageVolume", volume, code, staging_target_path=STAGING)
    tell(history, "NodePublishVolume", "second", staging_target_path=STAGING, target_path=TARGET)
    assert backings(attribution, mount(TARGET, 2), staged) == ["first", "first"]
    assert backings(attribution, mount(TARGET, 3, "0:52:/elsewhere"), staged) == ["second", "first"]
    tell(history, "NodeUnstageVolume", "first", staging_target_path=STAGING)
    tell(history, "NodeStageVolume", "third", staging_target_path=STAGING)
    assert backings(attribution, staged, mount(f"{STAGING}/inner", 4)) == ["first", "third"]


def test_a_scenario_that_expects_a_staging_mount_is_not_for_a_driver_that_makes_none():
    history = History(OWN, "steps: [run: web, expect_mounts: {client-1: [staging/*/*, per-alloc/*/*/*]}]")
    tell(history, "NodePublishVolume", "data", staging_target_path=STAGING, target_path=TARGET)
    with pytest.raises(Unsupported, match="the driver makes none there"):
        backings(MountAttribution(history.judge.state), mount(TARGET, 1))


def test_only_namespaces_mounts_the_drivers_files_and_only_in_clients():
    own = scenario(OWN, "steps: [run: web]")
    own = own.model_copy(update={"plugin": own.plugin.model_copy(update={"files": ("/opt/driver",)})})
    assert [ProxiedCsiDriver.bind_mounts(own, node, "namespaces") for node in ("server-1", "client-1")] == [
        (),
        ("/opt/driver",),
    ]
    assert ProxiedCsiDriver.bind_mounts(own, "client-1", "docker") == ()


@pytest.mark.parametrize(
    ("error", "unsupported"),
    [
        ("InvalidArgument desc = no such mode", True),
        ("InvalidArgument desc = injected by fault 1", False),
        ("Internal desc = the array is down", False),
    ],
)
def test_a_volume_that_the_driver_refuses(error, unsupported):
    history = History(OWN, "steps: [run: web]")
    network = SimpleNamespace(hosts=dict.fromkeys(("server-1", "client-1")), before_close=lambda action: None)
    driver, reasons = ProxiedCsiDriver(network, history, 1, SimpleNamespace(architecture="amd64")), []
    try:
        driver.raise_if_unsupported("default/data", f"rpc error: code = {error}")
    except Unsupported as reason:
        reasons.append(str(reason))
    expected = "not for this driver: the driver refuses data, a single-node-writer volume: no such mode"
    assert reasons == [expected] * unsupported


def test_a_volume_that_is_registered_again_gets_the_storage_that_it_was_created_with():
    played = scenario("steps: [run: web]")
    network = SimpleNamespace(hosts={"server-1": SimpleNamespace(run=lambda argv: Completed(0, "", ""))})
    fake = FakePlugin(network, SimpleNamespace(scenario=played, log=logging.getLogger()), 1, None)
    created = volume_json("default/data", played.volumes["default/data"])
    assert fake.provision("default/data") == (id_for(created["Name"]), {})


def test_an_answer_that_comes_after_the_hosts_are_revoked_is_not_given():
    hosts = RevocableHosts()
    host = hosts.wrap(SimpleNamespace(name="client-1", clock=lambda: 7, mountinfo=hosts.revoke))
    assert (host.name, host.clock()) == ("client-1", 7)
    with pytest.raises(HostLost):
        host.mountinfo()
