"""Reads all that the API and the command line say of the storage, under the names that `scenario.owed.records` uses."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from mountproof.history.moment import Moment
from mountproof.history.records import Inspected
from mountproof.history.views import Sample
from mountproof.nomad.transport import Transport, object_path
from mountproof.scenario.fields import on_node, split_name
from mountproof.scenario.owed.records import ASKING
from mountproof.scenario.vocabulary import PLUGIN_ID

_Json = dict[str, Any]
_Found = Iterator[tuple[str, _Json]]
_CLAIMS = ("ReadAllocs", "WriteAllocs")
_LISTS = {
    "list": ("external", "Volumes", "storage", "ExternalID"),
    "snapshots": ("snapshot", "Snapshots", "snapshot", "ID"),
}
_LABEL = re.compile(r"^(\w[\w ]*?) += ?(.*)$", re.MULTILINE)
_FIELD_OF_LABEL = {"Version": "ProviderVersion"}


class Inspection:
    """A request that is refused leaves its part out, and the check then misses that."""

    def __init__(self, transport: Transport, now: Moment, jobs: Sequence[str]) -> None:
        self._transport, self._now, self._jobs = transport, now, jobs
        self._nodes = {each.id: name for name, each in now.nomad.nodes.items()}

    def of_the_api(self, *, has_plugin: bool, listable: Sequence[str]) -> Inspected:
        """`listable` has those of the capabilities `list` and `snapshots` that a controller has."""
        csi = self._get(["/v1/volumes?type=csi&namespace=*"])[0] or []
        host = [] if self._now.nomad.host_volumes is None else self._get(["/v1/volumes?type=host&namespace=*"])[0] or []
        paths = [
            object_path(f"/v1/volume/{kind}", f"{stub['Namespace']}/{stub['ID']}")
            for kind, stubs in (("csi", csi), ("host", host))
            for stub in stubs
        ]
        whole = dict(map(self._volume, filter(None, self._get(paths))))
        listed = dict(map(self._volume, [*csi, *host]))
        for job in filter(None, self._get([object_path("/v1/job", each) for each in self._jobs])):
            whole |= _requests(job)
        if has_plugin:
            plugin, plugins = self._get([f"/v1/plugin/csi/{PLUGIN_ID}?namespace=none.such", "/v1/plugins?type=csi"])
            whole |= self._plugin(plugin) if plugin else ()
            listed |= {each["ID"]: each for each in plugins or ()}
        asked = [_LISTS[each] for each in listable]
        for path, key, kind, name in asked:
            (answer,) = self._get([f"/v1/volumes/{path}?plugin_id={PLUGIN_ID}"])
            whole |= {f"the {kind} {each[name]}": each for each in (answer or {}).get(key) or ()}
        return Inspected(whole=whole, listed=listed, lists=tuple(f"List{key}" for _, key, _, _ in asked))

    def of_the_cli(self, run: Callable[[Sequence[str]], Sample], *, has_plugin: bool) -> dict[str, _Json]:
        """A job's request is as the API has it. Any other value is the text that `status` prints."""
        printed = {PLUGIN_ID: _labelled(run(["plugin", "status", "-short", PLUGIN_ID]))} if has_plugin else {}
        dynamic = (self._now.nomad.host_volumes or {}).values()
        asked = [(name, "csi", *split_name(name)) for name in self._now.nomad.volumes]
        asked += [(on_node(each.name, each.node), "host", split_name(each.name)[0], each.id) for each in dynamic]
        for subject, kind, namespace, identifier in asked:
            fields = _labelled(run(["volume", "status", "-type", kind, "-namespace", namespace, "--", identifier]))
            fields = {_FIELD_OF_LABEL.get(key, key): value for key, value in fields.items()}
            printed[subject] = fields | ({"NodeID": self._nodes.get(fields["NodeID"])} if "NodeID" in fields else {})
        for namespace, identifier in map(split_name, self._jobs):
            with suppress(ValueError, KeyError):
                text = run(["job", "inspect", "-namespace", namespace, "--", identifier]).text
                printed |= _requests(json.loads(text)["Job"])
        return printed

    def _get(self, paths: Sequence[str]) -> list[Any]:
        answers = self._transport.get_all(paths) if paths else []
        return [json.loads(each.text) if each.status == 200 else None for each in answers]

    def _volume(self, record: _Json) -> tuple[str, _Json]:
        def jobs(allocs: Any) -> list[str]:
            known = self._now.allocs
            return sorted(known[each].job if each in known else each for each in allocs or ())

        record = record | {key: jobs(record[key]) for key in _CLAIMS if key in record}
        if "Allocations" in record:
            record["Allocations"] = jobs([each["ID"] for each in record["Allocations"] or ()])
        if "NodeID" not in record:
            return f"{record['Namespace']}/{record['ID']}", record
        node = self._nodes.get(record["NodeID"], "")
        return on_node(f"{record['Namespace']}/{record['Name']}", node), record | {"NodeID": node}

    def _plugin(self, record: _Json) -> _Found:
        instances = {role: record.pop(f"{role.title()}s") or {} for role in ("controller", "node")}
        yield PLUGIN_ID, record
        for role, listed in instances.items():
            for node, each in listed.items():
                own = each.pop(f"{role.title()}Info") or {}
                yield on_node(f"the {role} plugin", self._nodes.get(node, node)), each | own


def _requests(job: Mapping[str, Any]) -> _Found:
    for group in job["TaskGroups"]:
        mounts = {each["Volume"]: each for task in group["Tasks"] for each in task.get("VolumeMounts") or ()}
        for label, request in (group.get("Volumes") or {}).items():
            mount = {f"Mount.{key}": value for key, value in mounts.get(label, {}).items()}
            yield f"{job['Namespace']}/{job['ID']}{ASKING}{label}", request | mount


def _labelled(output: Sample) -> _Json:
    return {label.replace(" ", ""): value.strip() for label, value in _LABEL.findall(output.text)}
