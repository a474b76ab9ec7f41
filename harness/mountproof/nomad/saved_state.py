"""Reads the volumes, claims and plugins of servers that have a user's own state, and lets none of its text out.

The API hides secrets and mount flags, so those could be lost unseen. `operator snapshot state` shows what is saved.
"""

import json
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mountproof.errors import BadInput
from mountproof.nomad.lasting_fields import lasting_plugin_fields, lasting_volume_fields
from mountproof_plugin.secret_tags import secret_tag

_Json = dict[str, Any]

ONLY_STORAGE = """
import json, sys
text = sys.stdin.read()
state = json.loads(text[text.rindex("\\n{\\n") if "\\n{\\n" in text else 0:])
live = [each["ID"] for each in state["Allocs"] or () if each["DesiredStatus"] == "run" and each["ClientStatus"] in ("pending", "running")]
json.dump({"live": live, "volumes": state["CSIVolumes"] or [], "plugins": state["CSIPlugins"] or []}, sys.stdout)
"""  # noqa: E501
"""Runs on the host, and cuts the state down to its storage, so that no job, token or variable leaves that host."""

_CLAIMS = ("ReadAllocs", "WriteAllocs")
_FOLLOW_THE_CLAIMS = ("AccessMode", "AttachmentMode")
_FREE_FORM = ("Secrets", "Parameters", "Context", "Segments")
"""The user chooses the keys of these too."""


def check_snapshot(path: Path) -> None:
    try:
        with tarfile.open(path, "r:gz") as archive:
            names = archive.getnames()
    except (tarfile.TarError, EOFError, zlib.error):
        names = []
    except OSError as error:
        raise BadInput(f"{path}: can't be read: {error.strerror or error}") from None
    if not {"meta.json", "state.bin", "SHA256SUMS"} <= set(names):
        raise BadInput(f"{path}: this is not a whole snapshot; make one with `nomad operator snapshot save FILE`")


def storage_records(printed: str, host_volumes: list[_Json], key: bytes) -> dict[str, _Json]:
    """Each record by its name, with a tag in place of every text. `printed` is what `ONLY_STORAGE` prints."""
    state = json.loads(printed)
    records = dict(_csi_volumes(state))
    records |= {f"the plugin {each['ID']}": lasting_plugin_fields(each, {}) for each in state["plugins"]}
    for each in host_volumes:
        records[f"{each['Namespace']}/{each['Name']} ({each['ID'][:8]})"] = lasting_volume_fields(each)
    return {name: _tagged(record, key) for name, record in records.items()}


def _csi_volumes(state: _Json) -> Iterator[tuple[str, _Json]]:
    """A leader may at any time release the claim of an allocation that has ended, and the modes then change too."""
    live = set(state["live"])
    for volume in state["volumes"]:
        claims = {kind: dict.fromkeys(sorted(live.intersection(volume[kind] or ())), True) for kind in _CLAIMS}
        fields = lasting_volume_fields(volume) | claims
        if not any(claims.values()):
            fields = {name: each for name, each in fields.items() if name not in _FOLLOW_THE_CLAIMS}
        yield f"{volume['Namespace']}/{volume['ID']}", fields


def _tagged(value: Any, key: bytes, name: str = "") -> Any:
    if value and (isinstance(value, str) or name in _FREE_FORM):
        return secret_tag(key, json.dumps(value, sort_keys=True))
    if isinstance(value, dict):
        return {name: _tagged(each, key, name) for name, each in value.items()}
    return [_tagged(each, key) for each in value] if isinstance(value, list) else value
