"""A host volume plugin, which Nomad runs once for each operation. A volume is a folder, as with Nomad's `mkdir`."""

import json
import os
import sys
import tempfile
from pathlib import Path

from mountproof_plugin.errors import CallFailed
from mountproof_plugin.names import Fields

_VARIABLES = {"id": "VOLUME_ID", "name": "VOLUME_NAME", "namespace": "NAMESPACE", "created_path": "CREATED_PATH"}
_SIZES = {"capacity_min": "CAPACITY_MIN_BYTES", "capacity_max": "CAPACITY_MAX_BYTES"}


def main(store: str, node: str) -> None:
    if sys.argv[1:] == ["fingerprint"]:
        print(json.dumps({"version": "0.1.0"}))
        return
    from mountproof_plugin.calls import Calls  # Every start of an agent waits for the fingerprint.

    env = {name.removeprefix("DHV_"): value for name, value in os.environ.items()}
    request: Fields = {key: env[name] for key, name in _VARIABLES.items() if name in env}
    request |= {key: int(env[name]) for key, name in _SIZES.items() if name in env}
    request["parameters"] = json.loads(env["PARAMETERS"]) or {}
    folder = Path(env["VOLUMES_DIR"], request["id"])
    rpc, operation = {"create": ("HostVolumeCreate", _create), "delete": ("HostVolumeDelete", _delete)}[sys.argv[1]]
    try:
        print(
            json.dumps(Calls(Path(store), node, "host").serve(rpc, request, lambda: operation(folder, request), dict))
        )
    except CallFailed as failure:
        print(json.dumps({"error": f"{failure.code}: {failure}"}))
        sys.exit(1)


def _create(folder: Path, request: Fields) -> Fields:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o777)
    return {"path": str(folder), "bytes": request["capacity_min"]}


def _delete(folder: Path, request: Fields) -> Fields:
    """The folder is only moved out of Nomad's sight, so nothing is deleted through a mount inside it."""
    if folder.exists():
        folder.rename(Path(tempfile.mkdtemp(dir=folder.parent.parent), "deleted"))
    return {}
