"""CSI's identity service."""

from mountproof_plugin.csi import Fields, Request
from mountproof_plugin.names import PROVIDER
from mountproof_plugin.settings import FakePluginSettings


class Identity:
    def __init__(self, settings: FakePluginSettings, *, has_controller: bool) -> None:
        self._settings = settings
        self._has_controller = has_controller

    def get_plugin_info(self, request: Request) -> Fields:
        return {"name": PROVIDER, "vendor_version": "1.0.0"}

    def get_plugin_capabilities(self, request: Request) -> Fields:
        capabilities = []
        if self._has_controller:
            capabilities.append({"service": {"type": "CONTROLLER_SERVICE"}})
        if self._settings.topology:
            capabilities.append({"service": {"type": "VOLUME_ACCESSIBILITY_CONSTRAINTS"}})
        if "expand" in self._settings.capabilities:
            capabilities.append({"volume_expansion": {"type": "ONLINE"}})
        return {"capabilities": capabilities}

    def probe(self, request: Request) -> Fields:
        return {"ready": {"value": True}}
