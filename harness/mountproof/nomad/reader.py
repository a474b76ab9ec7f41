"""Reads what the servers believe, as typed data."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from mountproof.errors import HarnessError
from mountproof.history.api_records import ApiRecords
from mountproof.history.records import JobSubmitted
from mountproof.history.views import (
    Alloc,
    Deployment,
    HostVolume,
    Node,
    NomadView,
    PluginInstance,
    Sample,
    TaskState,
    Volume,
)
from mountproof.hosts.paths import DISK
from mountproof.nomad.host_volumes import host_volume, node_volumes
from mountproof.nomad.job_specs import is_csi_plugin, job_record
from mountproof.nomad.lasting_fields import lasting_plugin_fields, lasting_volume_fields
from mountproof.nomad.transport import Transport, object_path
from mountproof.scenario.fields import on_node, split_name, without_node
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS, SYSTEM_JOB_TYPES

_REASONS = ("ConstraintFiltered", "DimensionExhausted", "ClassFiltered")
_VOLUMES = "/v1/volumes?type=csi&namespace=*"
_HOST_VOLUMES = "/v1/volumes?type=host&namespace=*"
_STICKY_CLAIMS = "/v1/volumes/claims?namespace=*"
_ALLOCS = "/v1/allocations?namespace=*"
_BRIEF_ALLOCS = f"{_ALLOCS}&task_states=false"
_EVALUATIONS = "/v1/evaluations?namespace=*"
_DEPLOYMENTS = "/v1/deployments?namespace=*"
_NODES = "/v1/nodes"
_LEADER = "/v1/status/leader"
_PLUGIN = f"/v1/plugin/csi/{PLUGIN_ID}?namespace=none.such"
"""The answer lists the plugin's allocations in the given namespace. Naming none that exists keeps it short."""
_NEVER = "0001-01-01T00:00:00Z"
_LACKS_A_FOLDER = re.compile(rf"/csi/|{DISK}/.*no such file or directory")
_MACHINE_ERROR = re.compile(
    r"cgroup|no space left|cannot allocate memory|too many open files|not permitted", re.IGNORECASE
)


class StateReader:
    """Fetches every list each time, since some releases do not move their indexes for CSI. Only changes are parsed."""

    def __init__(self, generated_jobs: Collection[str], servers: Mapping[str, str]) -> None:
        """`servers` has the name of each server by its address."""
        self._servers = servers
        self._our_jobs = {*generated_jobs, *PLUGIN_JOBS.values()}
        self._volumes: dict[str, tuple[int, Volume]] = {}
        self._names: dict[str, str] = {}
        self._last: tuple[dict[str, Sample], NomadView] | None = None
        self._allocs: dict[str, tuple[int, Alloc]] = {}
        self.records: dict[str | None, dict[str, Any]] = {}
        """What should last of each volume's record, by the volume's name. The plugin's record is under None."""
        self.jobs_with_disks: set[str] = set()
        """The jobs whose ephemeral disks are handed on."""
        self.unconfirmed: set[str] = set()
        """The clients that no request has reached since a server started."""

    def read(
        self,
        transport: Transport,
        jobs: Collection[str] | None,
        reachable: Collection[str],
        *,
        deployments: bool,
        host_volumes: bool,
    ) -> NomadView:
        """Return the servers' view, which is the same object for as long as nothing changes.

        `jobs` are the jobs that may be blocked, or None if any may be. `reachable` are the clients that the servers
        should reach.
        """
        evaluations = [_EVALUATIONS] if jobs is None else [object_path("/v1/job", job, "/evaluations") for job in jobs]
        # Claims come first: an allocation is older than its claim, so each claim's allocation is then listed.
        later = [_BRIEF_ALLOCS, _NODES, _PLUGIN, *evaluations, *[_DEPLOYMENTS] * deployments]
        later += [_HOST_VOLUMES, _STICKY_CLAIMS] * host_volumes
        later += [_LEADER] * (len(self._servers) > 1)  # A lone server that answers is the leader.
        answers = _get_all(transport, [_VOLUMES, *later])
        if self._last and self._last[0] == answers and not self.unconfirmed:
            return self._last[1]
        self._last = None

        def found(path: str, *, optional: bool = False) -> Any:
            return transport.json_of(answers[path], f"GET {path}", optional=optional)

        indexes = {f"{stub['Namespace']}/{stub['ID']}": stub["ModifyIndex"] for stub in found(_VOLUMES) or ()}
        known = {name: each for name, each in self._volumes.items() if each[0] == indexes.get(name)}
        if changed := {name: object_path("/v1/volume/csi", name) for name in indexes if name not in known}:
            answers |= _get_all(transport, [*changed.values(), *later])
        for name, path in changed.items():
            if volume := found(path, optional=True):
                known[name] = indexes[name], volume_from(volume)
                self.records[name] = lasting_volume_fields(volume)
        self._volumes = known
        nodes = {stub["Name"]: self._node(transport, stub, reachable) for stub in found(_NODES)}
        plugin = found(_PLUGIN, optional=True) or {}
        # What was last read of dynamic volumes stands while the servers can't be asked about them.
        kept = (
            name for name in self.records if name in known or (name and not host_volumes and name != without_node(name))
        )
        self.records = {name: self.records[name] for name in kept}
        dynamic = self._read_dynamic(transport, found(_HOST_VOLUMES), found(_STICKY_CLAIMS)) if host_volumes else None
        if plugin:
            self.records[None] = lasting_plugin_fields(plugin, self._names)
        by_job: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for each in (each for path in evaluations for each in found(path, optional=True) or ()):
            if (job := f"{each['Namespace']}/{each['JobID']}") not in PLUGIN_JOBS.values():
                by_job[job].append(each)
        leader = str(found(_LEADER)).rpartition(":")[0] if _LEADER in answers else next(iter(self._servers))
        view = NomadView(
            leader=self._servers.get(leader, ""),
            allocs=self._read_allocs(transport, found(_BRIEF_ALLOCS)),
            volumes={name: known[name][1] for name in indexes if name in known},
            host_volumes=dynamic,
            nodes=nodes,
            node_plugins=self._instances(plugin.get("Nodes")),
            controllers=self._instances(plugin.get("Controllers")),
            blocked={job: reason for job, listed in by_job.items() if (reason := _why_blocked(listed))},
            scheduling=tuple(job for job, listed in by_job.items() if any(map(_is_due, listed))),
            deployments=_deployments(found(_DEPLOYMENTS) or []) if deployments else (),
        )
        if known.keys() == indexes.keys() and all(node.connected for node in nodes.values()):
            self._last = {path: answers[path] for path in (_VOLUMES, *later)}, view
        return view

    def context_of(self, volume: str) -> dict[str, str]:
        """The volume's context, as it was last read."""
        return dict(self.records[volume]["Context"] or {})

    def forget(self) -> None:
        """Read everything afresh, since servers that have restored their state may differ at the same indexes."""
        self._volumes, self._allocs, self._last = {}, {}, None

    def _read_dynamic(
        self, transport: Transport, stubs: list[dict[str, Any]] | None, claims: list[dict[str, Any]] | None
    ) -> dict[str, HostVolume]:
        """A volume's users are worked out as it is read, so no index says whether they have changed."""
        wanted = [object_path("/v1/volume/host", f"{stub['Namespace']}/{stub['ID']}") for stub in stubs or ()]
        volumes = {}
        for path, answer in _get_all(transport, wanted).items() if wanted else ():
            if record := transport.json_of(answer, f"GET {path}", optional=True):
                volume = volumes[record["ID"]] = host_volume(
                    record, self._names.get(record["NodeID"], ""), claims or []
                )
                self.records[on_node(volume.name, volume.node)] = lasting_volume_fields(record)
        return volumes

    def _read_allocs(self, transport: Transport, stubs: list[dict[str, Any]]) -> tuple[Alloc, ...]:
        """Return the allocations, oldest first. Task events are large, so they are fetched only after a change."""
        stubs.sort(key=lambda stub: (stub["CreateIndex"], stub["ID"]))
        indexes = {stub["ID"]: stub["ModifyIndex"] for stub in stubs}
        known = {key: each for key, each in self._allocs.items() if each[0] == indexes.get(key)}
        if changed := {f"{_ALLOCS}&prefix={stub['ID']}": stub for stub in stubs if stub["ID"] not in known}:
            for path, answer in _get_all(transport, [*changed]).items():
                stub, whole = changed[path], transport.json_of(answer, f"GET {path}") or [{}]
                known[stub["ID"]] = stub["ModifyIndex"], self._alloc(transport, stub, whole[0].get("TaskStates") or {})
        self._allocs = known
        return tuple(known[key][1] for key in indexes)

    def _alloc(self, transport: Transport, stub: dict[str, Any], tasks: dict[str, Any]) -> Alloc:
        """No list says which allocation one replaces."""
        alloc = alloc_from(stub, tasks, self._our_jobs)
        if alloc.job not in self.jobs_with_disks:
            return alloc
        earlier = self._allocs.get(alloc.id)
        previous = earlier[1].previous if earlier else _whole_alloc(transport, alloc).get("PreviousAllocation")
        return alloc.model_copy(update={"previous": previous or ""})

    def _node(self, transport: Transport, stub: dict[str, Any], reachable: Collection[str]) -> Node:
        name = self._names[stub["ID"]] = stub["Name"]
        through_servers = f"/v1/client/stats?node_id={stub['ID']}"
        if name in self.unconfirmed and name in reachable and transport.request("GET", through_servers).status == 200:
            self.unconfirmed.discard(name)
        return Node(
            id=stub["ID"],
            status=stub["Status"],
            draining=stub["Drain"],
            eligible=stub["SchedulingEligibility"] == "eligible",
            connected=name not in self.unconfirmed,
            volumes=node_volumes(stub),
        )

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


def _get_all(transport: Transport, paths: Sequence[str]) -> dict[str, Sample]:
    return dict(zip(paths, transport.get_all(paths), strict=True))


def volume_from(volume: dict[str, Any]) -> Volume:
    # The claims are the keys of these two. `Allocations` is empty after garbage collection, claim or not.
    writers, readers = (tuple(sorted(volume.get(key) or ())) for key in ("WriteAllocs", "ReadAllocs"))
    external_id = volume["ExternalID"] or volume["ID"]
    return Volume(external_id=external_id, writers=writers, readers=readers, plugin=volume["PluginID"])


def _deployments(listed: list[dict[str, Any]]) -> tuple[Deployment, ...]:
    return tuple(
        Deployment(
            id=each["ID"],
            job=f"{each['Namespace']}/{each['JobID']}",
            status=each["Status"],
            description=each["StatusDescription"],
            awaits_promotion=each["Status"] == "running" and _awaits_promotion(list(each["TaskGroups"].values())),
        )
        for each in sorted(listed, key=lambda each: each["CreateIndex"])
    )


def _awaits_promotion(groups: list[dict[str, Any]]) -> bool:
    waiting = [group for group in groups if group["DesiredCanaries"] and not group["Promoted"]]
    return not all(group["AutoPromote"] for group in waiting) and all(
        group["HealthyAllocs"] >= group["DesiredCanaries" if group in waiting else "DesiredTotal"] for group in groups
    )


def alloc_from(stub: dict[str, Any], tasks: dict[str, Any], our_jobs: Collection[str]) -> Alloc:
    job = f"{stub['Namespace']}/{stub['JobID']}"
    events = [event for task in tasks.values() for event in task.get("Events") or ()]
    # A task of ours that has never started, and has its volumes, can only fail to through the machine's fault.
    # A user's task may name a missing program.
    is_new_and_ours = job in our_jobs and all(task["StartedAt"] in (None, _NEVER) for task in tasks.values())
    for event in events:
        cause = event.get("DriverError") or ""
        if cause and not _LACKS_A_FOLDER.search(cause) and (is_new_and_ours or _MACHINE_ERROR.search(cause)):
            raise HarnessError(f"{stub['NodeName']} can't start a task of {job} on this machine: {cause}")
    failures = [event["DisplayMessage"] for event in events if event.get("FailsTask") or "Fail" in event["Type"]]
    index = re.search(r"\[(\d+)\]$", stub["Name"])
    return Alloc(
        id=stub["ID"],
        job=job,
        group=stub["TaskGroup"],
        index=int(index[1]) if index else 0,
        node=stub["NodeName"],
        desired=stub["DesiredStatus"],
        status=stub["ClientStatus"],
        problem=failures[0] if failures else "",
        tasks={} if job in PLUGIN_JOBS.values() else {name: _task_state(task) for name, task in tasks.items()},
    )


def _task_state(task: dict[str, Any]) -> TaskState:
    events: list[dict[str, Any]] = task.get("Events") or []
    problems = []
    for before, event in pairwise([{"Type": ""}, *events]):
        if event["Type"] == "Killing" and not event.get("FailsTask"):
            break  # A task that is told to stop exits with a signal, and that is no problem.
        was_asked_to = before["Type"] in ("Restart Signaled", "Signaling")
        is_missing = event["Type"] == "Template" and event["DisplayMessage"].startswith("Missing")
        has_crashed = event["Type"] == "Terminated" and event.get("ExitCode") and not was_asked_to
        if is_missing or has_crashed or re.search("fail", event["Type"], re.IGNORECASE):
            problems.append(event["DisplayMessage"])
    problems = problems or [event["DisplayMessage"] for event in events if event.get("FailsTask")]
    return TaskState(
        state=task["State"],
        failed=task["Failed"],
        restarts=task["Restarts"],
        problem=problems[-1] if problems else "",
        driver_failed=any(event["Type"] == "Driver Failure" for event in events),
    )


def read_alloc_job(transport: Transport, alloc: Alloc) -> JobSubmitted | None:
    """Return the job as the allocation has it, or None if the allocation is gone or runs a CSI plugin."""
    spec = _whole_alloc(transport, alloc).get("Job")
    return job_record(spec) if spec and not is_csi_plugin(spec) else None


def _whole_alloc(transport: Transport, alloc: Alloc) -> dict[str, Any]:
    path = f"/v1/allocation/{alloc.id}?namespace={split_name(alloc.job)[0]}"
    return transport.json_of(transport.request("GET", path), f"GET {path}", optional=True) or {}


def read_api_records(transport: Transport, volumes: Sequence[str]) -> ApiRecords:
    paths = {name: object_path("/v1/volume/csi", name) for name in volumes}
    records = {}
    for path, answer in _get_all(transport, [*paths.values(), _PLUGIN]).items():
        if record := transport.json_of(answer, f"GET {path}", optional=True):
            records[path] = record | {"Allocations": None}
    return ApiRecords(
        volumes={name: records[path] for name, path in paths.items() if path in records}, plugin=records.get(_PLUGIN)
    )


def _is_due(evaluation: dict[str, Any]) -> bool:
    """An evaluation that reschedules a failed allocation is pending too, for as long as the job's delay lasts."""
    return evaluation["Status"] == "pending" and (evaluation.get("WaitUntil") or "0001").startswith("0001")


def _why_blocked(listed: list[dict[str, Any]]) -> str | None:
    evaluations = sorted(listed, key=lambda each: each["ModifyIndex"])
    statuses = {each["Status"] for each in evaluations}
    # A system job that fits no node gets no blocked evaluation.
    fits_nowhere = evaluations[-1]["Type"] in SYSTEM_JOB_TYPES and evaluations[-1].get("FailedTGAllocs")
    if not ("blocked" in statuses or fits_nowhere) or "pending" in statuses:
        return None
    # `FailedTGAllocs` may be absent from an evaluation.
    metrics: dict[str, Any] = next(
        (each["FailedTGAllocs"] for each in reversed(evaluations) if each.get("FailedTGAllocs")), {}
    )
    reasons = [reason for group in metrics.values() for key in _REASONS for reason in group.get(key) or ()]
    return "; ".join(dict.fromkeys(reasons)) or "no node is eligible"
