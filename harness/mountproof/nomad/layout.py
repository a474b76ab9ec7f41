"""Where an agent and its plugin keep their files, inside a host."""

from mountproof.hosts import paths
from mountproof.scenario import csi_layout

DATA = f"{paths.DISK}/data"
"""This path must be short, because the path of the plugin's socket is built on it."""
CONFIG = f"{paths.DISK}/config"
TLS = f"{paths.DISK}/tls"
LOG = f"{paths.DISK}/agent.log"
CLIENT = f"{DATA}/client"
PLUGIN_SOCKET = f"{CLIENT}/{csi_layout.plugin_socket('%s')}"
"""The path has `%s` in place of the ID of the plugin's allocation."""

ENGINE_SOCKET = f"{paths.ROOT}/engine.sock"
TASK_IMAGE = "mountproof-task:local"
"""The tag is not `latest`, because Nomad would try to pull that."""

PLUGIN_VIEW = f"{paths.ROOT}/csi"
"""Where the plugin sees its folder. If that were the host's own path, a confusion of the two would go unseen."""

VOLUMES = f"{paths.STORE}/volumes"
JOURNAL = f"{paths.STORE}/journal.jsonl"
FAULTS = f"{paths.STORE}/faults.json"
PLUGIN_SETTINGS = f"{paths.STORE}/plugin.json"
DRIVER_SETTINGS = f"{paths.STORE}/driver.json"
DRIVER_LOGS = f"{paths.STORE}/driver-logs"


def plugin_folder(plugin_type: str) -> str:
    return f"{CLIENT}/{csi_layout.plugin_folder(plugin_type)}"
