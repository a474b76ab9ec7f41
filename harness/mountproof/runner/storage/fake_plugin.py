"""The fake plugin as a cluster's storage. Its volumes are folders of the store, and go when the cluster does."""

from pydantic_core import to_json

from mountproof.errors import HarnessError, Unsupported
from mountproof.history.records import HostSeen
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.runner.storage.interface import ProvisionedVolume, Storage
from mountproof.scenario import distinct_values
from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import storage_name
from mountproof.scenario.steps.plugin import UpgradePlugin
from mountproof_plugin.names import id_for, own_context

_SETTINGS = {"capabilities", "topology", "volume_context", "volume_limit", "read_only_attach", "strict"}
_NO_UPGRADE = "`upgrade_plugin` is for a driver of your own; name one under `plugin`, or in a --profile"
_MAKE_FOLDER = "import os, sys; os.makedirs(sys.argv[1], exist_ok=True); os.chmod(sys.argv[1], 0o777)"


class FakePlugin(Storage):
    plugin_module = "mountproof_plugin"
    is_self_contained = True

    @staticmethod
    def bind_mounts(scenario: Scenario, node: str, backend: str) -> tuple[str, ...]:
        if any(isinstance(step, UpgradePlugin) for _, _, step in scenario.all_steps()):
            raise Unsupported(_NO_UPGRADE)
        return ()  # The fake plugin is part of the bundle, which every host has.

    @staticmethod
    def loop_devices(scenario: Scenario) -> int:
        return len(scenario.block_volumes)

    def restore_files(self, node: str) -> None:
        """The hosts are lent nothing."""

    def upgrade(self, step: UpgradePlugin) -> None:
        raise Unsupported(_NO_UPGRADE)

    def prepare(self) -> None:
        settings = self._scenario.plugin.model_dump(mode="json", include=_SETTINGS)
        settings["capabilities"] = sorted({*settings["capabilities"]} - self._recorder.judge.state.intent.withdrawn)
        settings |= {"block": True} if self._scenario.block_volumes else {}
        if distinct_values.apply_to(self._scenario):
            settings |= {"distinct_contexts": True, "topology": distinct_values.topology_of_clients(self._scenario)}
        self.store.write(layout.PLUGIN_SETTINGS, to_json(settings))

    def provision(self, name: str) -> ProvisionedVolume:
        """The volume gets the ID that the plugin itself would have given it."""
        external_id = id_for(storage_name(name, self._scenario.volumes[name]))
        made = self.store.run([paths.PYTHON, "-c", _MAKE_FOLDER, f"{layout.VOLUMES}/{external_id}"])
        if made.status != 0:
            raise HarnessError(f"the storage of {name} could not be made: {made.stderr.strip()[-300:]}")
        self._recorder.log.info("made the storage of %s without Nomad, as %s", name, external_id)
        return ProvisionedVolume(
            external_id, own_context(external_id) if distinct_values.apply_to(self._scenario) else {}
        )

    def raise_if_unsupported(self, name: str, refusal: str) -> None:
        """The fake plugin has every kind of volume, so a refusal is always for the checks to judge."""

    def csi_node_id(self, node: str) -> str:
        return node

    def attribute_mounts(self, seen: HostSeen) -> HostSeen:
        return seen  # The mount table already names the volume's folder.
