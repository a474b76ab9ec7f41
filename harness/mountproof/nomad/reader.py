"""Reads what the servers believe, as typed data."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.views import Alloc, Node, NomadView, PluginInstance, Volume
from mountproof.nomad.api import Api, named
from mountproof.scenario.vocabulary import PLUGIN_ID

_REASONS = ("ConstraintFiltered", "DimensionExhausted", "ClassFiltered")


class Reader:
    def __init__(self) -> None:
        self._volumes: dict[str, tuple[int, Volume]] = {}
        self._names: dict[str, str] = {}
        self.unconfirmed: set[str] = set()
        """The clients that no request has reached since a server started."""

    def read(self, api: Api, jobs: Collection[str], reachable: Collection[str]) -> NomadView:
        """`jobs` are the ones that may be blocked."""
        # Claims come first: an allocation is older than its claim, so each claim's allocation is then listed.
        volumes = self._read_volumes(api)
        allocs = tuple(sorted(map(_alloc, api.call("GET", "/v1/allocations?namespace=*")), key=lambda each: each[0]))
        nodes = {}
        for stub in api.call("GET", "/v1/nodes"):
            name = self._names[stub["ID"]] = stub["Name"]
            through_servers = f"/v1/client/stats?node_id={stub['ID']}"
            if name in self.unconfirmed and name in reachable and api.request("GET", through_servers).status == 200:
                self.unconfirmed.discard(name)
            nodes[name] = Node(
                id=stub["ID"],
                status=stub["Status"],
                draining=stub["Drain"],
                eligible=stub["SchedulingEligibility"] == "eligible",
                connected=name not in self.unconfirmed,
            )
        plugin = api.find(f"/v1/plugin/csi/{PLUGIN_ID}") or {}
        return NomadView(
            allocs=tuple(alloc for _, alloc in allocs),
            volumes=volumes,
            nodes=nodes,
            node_plugins=self._instances(plugin.get("Nodes")),
            controllers=self._instances(plugin.get("Controllers")),
            blocked={job: reason for job in jobs if (reason := _why_blocked(api, job))},
        )

    def _read_volumes(self, api: Api) -> dict[str, Volume]:
        current = {}
        for stub in api.call("GET", "/v1/volumes?type=csi&namespace=*") or ():
            name = f"{stub['Namespace']}/{stub['ID']}"
            known = self._volumes.get(name)
            if known and known[0] == stub["ModifyIndex"]:
                current[name] = known
            elif volume := api.find(named("/v1/volume/csi", name)):
                # The claims are the keys of these two. `Allocations` is empty after garbage collection, claim or not.
                writers, readers = (tuple(sorted(volume.get(key) or ())) for key in ("WriteAllocs", "ReadAllocs"))
                view = Volume(external_id=volume["ExternalID"] or volume["ID"], writers=writers, readers=readers)
                current[name] = (stub["ModifyIndex"], view)
        self._volumes = current
        return {name: view for name, (_, view) in current.items()}

    def _instances(self, infos: dict[str, Any] | None) -> dict[str, PluginInstance]:
        return {
            self._names[node]: PluginInstance(
                healthy=info["Healthy"],
                alloc=info["AllocID"],
                updated=datetime.fromisoformat(info["UpdateTime"]).timestamp(),
            )
            for node, info in (infos or {}).items()
            if node in self._names
        }


def _alloc(stub: dict[str, Any]) -> tuple[tuple[int, str], Alloc]:
    """With what sorts allocations by age."""
    job = f"{stub['Namespace']}/{stub['JobID']}"
    events = [event for task in (stub.get("TaskStates") or {}).values() for event in task.get("Events") or ()]
    for event in events:
        cause = event.get("DriverError") or ""
        if cause and "/csi/" not in cause:
            raise HarnessError(f"{stub['NodeName']} can't start a task of {job} on this machine: {cause}")
    failures = [event["DisplayMessage"] for event in events if event.get("FailsTask") or "Fail" in event["Type"]]
    index = re.search(r"\[(\d+)\]$", stub["Name"])
    return (stub["CreateIndex"], stub["ID"]), Alloc(
        id=stub["ID"],
        job=job,
        group=stub["TaskGroup"],
        index=int(index[1]) if index else 0,
        node=stub["NodeName"],
        desired=stub["DesiredStatus"],
        status=stub["ClientStatus"],
        problem=failures[0] if failures else "",
    )


def _why_blocked(api: Api, job: str) -> str | None:
    evaluations = sorted(api.find(named("/v1/job", job, "/evaluations")) or (), key=lambda each: each["ModifyIndex"])
    statuses = {each["Status"] for each in evaluations}
    if "blocked" not in statuses or "pending" in statuses:
        return None
    # `FailedTGAllocs` may be absent from an evaluation.
    metrics: dict[str, Any] = next(
        (each["FailedTGAllocs"] for each in reversed(evaluations) if each.get("FailedTGAllocs")), {}
    )
    reasons = [reason for group in metrics.values() for key in _REASONS for reason in group.get(key) or ()]
    return "; ".join(dict.fromkeys(reasons)) or "no node is eligible"
