"""Finds what each of a site's CSI plugins can do, so that the fake one can be like it."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from mountproof.scenario.vocabulary import Capability, Layout
from mountproof.site.found import Found, Json, listed

_WORDS: dict[Capability, str] = {"staging": "stage", "controller-publish": "attach"}
"""The capabilities that change what Nomad does when a job starts or stops."""
_BOTH = tuple(_WORDS)
_DRIVERS: dict[str, tuple[Capability, ...]] = {
    "nfsplugin": (),
    "csi-plugin-nfs": (),
    "aws-efs-csi-driver": (),
    "smbplugin": ("staging",),
    "democratic-csi": ("staging",),
    "aws-ebs-csi-driver": _BOTH,
    "gcp-compute-persistent-disk-csi-driver": _BOTH,
    "cinder-csi-plugin": _BOTH,
    "do-csi-plugin": _BOTH,
}
"""By the name of the driver's image. To lack a capability rules bugs out, so in doubt a driver has no entry."""


@dataclass(frozen=True)
class FoundPlugin:
    layout: Layout = "monolith"
    capabilities: tuple[Capability, ...] = _BOTH
    source: str = field(default="", compare=False)
    """How the capabilities are known. It is empty if they are assumed."""

    def describe(self) -> str:
        does, lacks = (
            [word for key, word in _WORDS.items() if (key in self.capabilities) == has] for has in (True, False)
        )
        if not self.source:
            return f"it is assumed to {' and '.join(does)} volumes; correct `plugins` in the profile if it does not"
        said = [f"does {' and '.join(does)}"] * bool(does) + [f"does not {' or '.join(lacks)}"] * bool(lacks)
        return f"it {' and '.join(said)} volumes, {self.source}"


def plugin_tasks(job: Json) -> Iterator[Json]:
    return (
        task for group in listed(job, "TaskGroups") for task in listed(group, "Tasks") if task.get("CSIPluginConfig")
    )


def site_plugins(found: Found, named: Collection[str]) -> dict[str, FoundPlugin]:
    """Each plugin that has a job, and each that a volume names."""
    tasks = defaultdict(list)
    for task in (task for item in found.jobs for task in plugin_tasks(item.spec)):
        tasks[task["CSIPluginConfig"].get("ID") or ""].append(task)
    return {name: _plugin(tasks[name], found.plugins.get(name) or {}) for name in sorted({*tasks, *named} - {""})}


def _plugin(tasks: list[Json], live: Json) -> FoundPlugin:
    types = {task["CSIPluginConfig"].get("Type") for task in tasks}
    layout: Layout = "split" if "controller" in types else "node-only" if types == {"node"} else "monolith"
    images = {_image_name(task) for task in tasks}
    if (said := _fingerprinted(live)) is not None:
        return FoundPlugin(layout, said, "as the cluster says")
    if len(images) == 1 and (image := images.pop()) in _DRIVERS:
        return FoundPlugin(layout, _DRIVERS[image], f"as `{image}` is known to")
    return FoundPlugin(layout, ("staging",) if layout == "node-only" else _BOTH)


def _image_name(task: Json) -> str:
    image = str((task.get("Config") or {}).get("image") or "")
    return re.split("[:@]", re.sub(r"\$\{[^}]*\}", "", image).rpartition("/")[2])[0]


def _fingerprinted(plugin: Json) -> tuple[Capability, ...] | None:
    """An instance that is not healthy claims no capability, so it says nothing."""
    nodes, controllers = (
        [each.get(key) or {} for each in (plugin.get(kind) or {}).values() if each.get("Healthy")]
        for kind, key in (("Nodes", "NodeInfo"), ("Controllers", "ControllerInfo"))
    )
    if not nodes or (plugin.get("ControllerRequired") and not controllers):
        return None
    has = (
        any(each.get("RequiresNodeStageVolume") for each in nodes),
        any(each.get("SupportsAttachDetach") for each in controllers),
    )
    return tuple(each for each, holds in zip(_BOTH, has, strict=True) if holds)


def profile_lines(plugins: dict[str, FoundPlugin]) -> Iterator[str]:
    if plugins:
        yield from ("", "# What the fake plugin does in place of each of yours.", "plugins:")
    for name, each in plugins.items():
        yield f"  {json.dumps(name)}: {{capabilities: [{', '.join(each.capabilities)}]}}" + "  # assumed" * (
            not each.source
        )
