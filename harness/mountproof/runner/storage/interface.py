"""What the runner may ask of a cluster's storage. The checks' side of this interface is `history/storage.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from mountproof.history.records import HostSeen
from mountproof.hosts.interface import Backend, Host, Network
from mountproof.nomad import layout
from mountproof.nomad.jobs import PluginProgram
from mountproof.runner.recorder import Recorder
from mountproof.runner.storage.messages import FaultsFile, PluginFault
from mountproof.scenario.model import Scenario
from mountproof.scenario.steps.plugin import UpgradePlugin


class ProvisionedVolume(NamedTuple):
    external_id: str
    context: dict[str, str]


class Storage(ABC):
    plugin_module: ClassVar[str]
    """The Python module that Nomad runs as the CSI plugin."""
    is_self_contained: ClassVar[bool] = False
    """Whether the harness brings all of the storage itself, so that nothing outside it can change a case's result."""

    def __init__(self, network: Network, recorder: Recorder, time_scale: float, backend: Backend) -> None:
        self.hosts: Mapping[str, Host] = network.hosts
        """The hosts, as the rest of the runner must reach them."""
        self._recorder = recorder
        self._scenario = recorder.scenario
        self._time_scale = time_scale
        self._backend = backend

    @property
    def store(self) -> Host:
        """A host through which to read and write the store, which all the hosts share."""
        return self.hosts["server-1"]

    def set_faults(self, faults: Sequence[PluginFault]) -> None:
        """Replace the faults that the plugin applies to its calls."""
        self.store.write(layout.FAULTS, FaultsFile(faults=faults).model_dump_json().encode())

    def program(self, plugin_type: str) -> PluginProgram:
        """Return what Nomad runs as the plugin of this type."""
        image = layout.TASK_IMAGE if self._scenario.plugin.in_docker else None
        return PluginProgram(self.plugin_module, image, self._backend.architecture)

    @abstractmethod
    def restore_files(self, node: str) -> None:
        """Give a host that has been rebooted the files that it has lost."""

    @abstractmethod
    def upgrade(self, step: UpgradePlugin) -> None:
        """Get ready for Nomad to start the plugin's new version."""

    @staticmethod
    @abstractmethod
    def loop_devices(scenario: Scenario) -> int:
        """Return how many loop devices each client needs."""

    @staticmethod
    @abstractmethod
    def bind_mounts(scenario: Scenario, node: str, backend: str) -> tuple[str, ...]:
        """Return the files of this machine that a node's host must see.

        This is asked before any host is made, and raises `Unsupported` if the case plainly can't run.
        """

    @abstractmethod
    def prepare(self) -> None:
        """Get ready for Nomad to start the plugin. Raises `Unsupported` if this storage can't run the scenario."""

    @abstractmethod
    def provision(self, name: str) -> ProvisionedVolume:
        """Make the storage of one of the scenario's volumes without Nomad, so that it can be registered."""

    @abstractmethod
    def raise_if_unsupported(self, name: str, refusal: str) -> None:
        """Raise `Unsupported` if a refusal to create a volume means that this storage has no such volumes."""

    @abstractmethod
    def csi_node_id(self, node: str) -> str:
        """Return the ID that the plugin gives a client, by which calls to the controller name it."""

    @abstractmethod
    def attribute_mounts(self, seen: HostSeen) -> HostSeen:
        """Return the reading of a host, with each mount's `backing` set to the volume behind it."""
