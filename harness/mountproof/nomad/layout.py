"""Where an agent and its plugin keep their files, inside a host."""

from mountproof.hosts import paths
from mountproof.scenario import alloc_layout, csi_layout
from mountproof.scenario.vocabulary import HOST_PLUGIN_ID

DATA = f"{paths.DISK}/data"
"""This path must be short, because the path of the plugin's socket is built on it."""
CONFIG = f"{paths.DISK}/config"
"""The agent reads every file in this folder, in the order of their names."""
TLS = f"{paths.DISK}/tls"
LOG = f"{paths.DISK}/agent.log"
"""The output of every agent that has run on the host, one after the other."""
CLIENT = f"{DATA}/client"
SERVER = f"{DATA}/server"
RAFT_LOGS = (f"{SERVER}/raft/*.db", f"{SERVER}/raft/wal/*")
ALLOCS = f"{DATA}/{alloc_layout.TOP}"
DYNAMIC_VOLUMES = f"{DATA}/{alloc_layout.DYNAMIC_VOLUMES}"
HOST_PLUGIN = f"{DATA}/host_volume_plugins/{HOST_PLUGIN_ID}"
HOST_FOLDERS = f"{paths.DISK}/volumes"
"""The harness makes the folders of static and registered host volumes here."""
PLUGIN_SOCKET = f"{CLIENT}/{csi_layout.plugin_socket('%s')}"
"""The path has `%s` in place of the ID of the plugin's allocation."""

TASK_IMAGE = "mountproof-task:local"
"""The tag is not `latest`, because Nomad would try to pull that."""

PLUGIN_MOUNT_DIR = f"{paths.ROOT}/socket"
"""Where Nomad gives a plugin's container the folder for its socket. `/csi` is left for a driver behind the proxy."""

PLUGIN_VIEW = f"{paths.ROOT}/csi"
"""Where the plugin sees its folder. If that were the host's own path, a confusion of the two would go unseen."""

VOLUMES = f"{paths.STORE}/volumes"
"""The fake plugin keeps each volume in a folder here, which is named after its external ID."""
SERVER_SNAPSHOT = f"{paths.STORE}/servers-%s.snap"
"""The path has `%s` in place of the name that a `save_snapshot` step gives."""
COVERAGE = f"{paths.STORE}/coverage"
JOURNAL = f"{paths.STORE}/journal.jsonl"
TAG_KEY = f"{paths.STORE}/tag.key"
FAULTS = f"{paths.STORE}/faults.json"
PLUGIN_SETTINGS = f"{paths.STORE}/plugin.json"
"""The fake plugin reads its settings here. The proxy of a CSI driver uses the next three paths."""
DRIVER_SETTINGS = f"{paths.STORE}/driver.json"
DRIVER_REQUEST = f"{paths.STORE}/request.json"
DRIVER_LOGS = f"{paths.STORE}/driver-logs"


def plugin_folder(plugin_type: str) -> str:
    return f"{CLIENT}/{csi_layout.plugin_folder(plugin_type)}"
