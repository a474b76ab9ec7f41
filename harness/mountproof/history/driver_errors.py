"""Words an error of the user's CSI driver, with the setting that may help."""

import re

from mountproof.history.calls import Call
from mountproof.scenario.model import Scenario

_SETTINGS = {
    r"losetup|loop ?dev|/dev/loop": "`plugin: {devices: [loop]}`",
    r"/dev/fuse|fusermount|fuse: ": "`plugin: {devices: [fuse]}`",
    r"connection refused|unreachable|no such host|no route|name resolution": "`plugin.routes`",
    r"executable file not found|command not found": "`plugin.files`, or an `image` that has the program",
    r"DEADLINE_EXCEEDED|timed out": "a larger --time-scale",
}
_UNKNOWN_VOLUME = re.compile(r"NOT_FOUND|not found|does not exist|no volume", re.IGNORECASE)


def worded(call: Call, scenario: Scenario) -> str:
    said = f"{call.code}: {' '.join(call.message.split())[:200]}"
    text = f'this follows an error of the driver, which answered {call.rpc} on {call.served_by[0]} with "{said}"'
    setting = _setting_for(said, scenario)
    return f"{text}; {setting} may help" if setting else text


def _setting_for(said: str, scenario: Scenario) -> str | None:
    for pattern, setting in _SETTINGS.items():
        if re.search(pattern, said, re.IGNORECASE):
            return setting
    # A driver that keeps its volumes in memory knows only those that the same process made.
    if scenario.plugin.layout != "monolith":
        return "if its controller and node must be one process, `plugin: {layout: monolith}` in the profile"
    if scenario.cluster.clients > 1 and _UNKNOWN_VOLUME.search(said):
        return "if its volumes exist on only one node, `plugin: {local: true}`"
    return None
