from types import SimpleNamespace

import pytest

from mountproof.errors import Unsupported
from mountproof.history.views import MountView, Sample
from mountproof.hosts.interface import HostLost
from mountproof.nomad import layout
from mountproof.runner.storage.csi_driver import ProxiedCsiDriver, lent_files
from mountproof.runner.storage.mount_attribution import MountAttribution
from mountproof.runner.storage.revocable_hosts import RevocableHosts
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


def labelled(labels, *mounts):
    return [each.backing for each in labels.put_on("client-1", mounts)]


def test_a_mount_is_labelled_by_the_call_that_made_it():
    history = History(OWN, "steps: [run: web]")
    labels, staged = MountAttribution(history.judge.state), mount(STAGING, 1)
    assert labelled(labels, staged) == [None]
    for volume, code in (("failed", "INTERNAL"), ("first", "OK"), ("second", "OK")):
        tell(history, "NodeStageVolume", volume, code, staging_target_path=STAGING)
    tell(history, "NodePublishVolume", "second", staging_target_path=STAGING, target_path=TARGET)
    assert labelled(labels, mount(TARGET, 2), staged) == ["first", "first"]
    assert labelled(labels, mount(TARGET, 3, "0:52:/elsewhere"), staged) == ["second", "first"]
    tell(history, "NodeUnstageVolume", "first", staging_target_path=STAGING)
    tell(history, "NodeStageVolume", "third", staging_target_path=STAGING)
    assert labelled(labels, staged, mount(f"{STAGING}/inner", 4)) == ["first", "third"]


def test_a_scenario_that_expects_a_staging_mount_is_not_for_a_driver_that_makes_none():
    history = History(OWN, "steps: [run: web, expect_mounts: {client-1: [staging/*/*, per-alloc/*/*/*]}]")
    tell(history, "NodePublishVolume", "data", staging_target_path=STAGING, target_path=TARGET)
    with pytest.raises(Unsupported, match="the driver makes none there"):
        labelled(MountAttribution(history.judge.state), mount(TARGET, 1))


def test_only_namespaces_lends_files_and_only_to_clients():
    own = scenario(OWN, "steps: [run: web]")
    own = own.model_copy(update={"plugin": own.plugin.model_copy(update={"files": ("/opt/driver",)})})
    assert [lent_files(own, node, "namespaces") for node in ("server-1", "client-1")] == [(), ("/opt/driver",)]
    with pytest.raises(Unsupported, match="can't lend /opt/driver to its hosts; install the driver in the --image"):
        lent_files(own, "server-1", "docker")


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
    driver, reasons = ProxiedCsiDriver(network, history, 1), []
    try:
        driver.require_accepted("default/data", Sample(status=500, text=f"rpc error: code = {error}"))
    except Unsupported as reason:
        reasons.append(str(reason))
    expected = "not for this driver: the driver refuses data, a single-node-writer volume: no such mode"
    assert reasons == [expected] * unsupported


def test_an_answer_that_comes_after_the_withdrawal_is_not_given():
    withdrawal = RevocableHosts()
    host = withdrawal.lend(SimpleNamespace(name="client-1", clock=lambda: 7, mountinfo=withdrawal.withdraw))
    assert (host.name, host.clock()) == ("client-1", 7)
    with pytest.raises(HostLost):
        host.mountinfo()
