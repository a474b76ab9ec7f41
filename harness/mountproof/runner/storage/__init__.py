"""The storage behind a cluster: the fake plugin, or the user's own CSI driver behind a proxy."""

from mountproof.runner.storage.csi_driver import ProxiedCsiDriver
from mountproof.runner.storage.fake_plugin import FakePlugin
from mountproof.runner.storage.interface import Storage
from mountproof.scenario.model import Scenario

__all__ = ["Storage", "storage_class"]


def storage_class(scenario: Scenario) -> type[Storage]:
    """This is the only place in the runner that asks which kind of storage a scenario has."""
    return ProxiedCsiDriver if scenario.plugin.is_own else FakePlugin
