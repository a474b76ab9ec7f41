"""Where an agent and its plugin keep their files, inside a host."""

from mountproof.hosts import paths
from mountproof.scenario.model import Plugin
from mountproof.scenario.vocabulary import PLUGIN_ID

DATA = f"{paths.DISK}/data"
"""Short, because the path of the plugin's socket is built on it."""
CONFIG = f"{paths.DISK}/config"
TLS = f"{paths.DISK}/tls"
LOG = f"{paths.DISK}/agent.log"
CSI = f"{DATA}/client/csi"

ENGINE_SOCKET = f"{paths.ROOT}/engine.sock"
TASK_IMAGE = "mountproof-task:local"
"""Not `latest`, which Nomad would try to pull."""

PLUGIN_VIEW = f"{paths.ROOT}/csi"
"""Where the plugin sees its folder. If that were the host's own path, a confusion of the two would go unseen."""

VOLUMES = f"{paths.STORE}/volumes"
JOURNAL = f"{paths.STORE}/journal.jsonl"
FAULTS = f"{paths.STORE}/faults.json"
PLUGIN_SETTINGS = f"{paths.STORE}/plugin.json"
DRIVER_SETTINGS = f"{paths.STORE}/driver.json"
DRIVER_LOGS = f"{paths.STORE}/driver-logs"


def plugin_types(plugin: Plugin) -> tuple[str, ...]:
    """Of its jobs. The last is the one that mounts."""
    return {"monolith": ("monolith",), "split": ("controller", "node"), "node-only": ("node",)}[plugin.layout]


def plugin_folder(plugin_type: str) -> str:
    return f"{CSI}/{plugin_type}/{PLUGIN_ID}"
