"""Reads the plugin's journal, each client's kernel and Nomad's API, and records what has changed."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mountproof.checks.deadlines import PROMPT
from mountproof.errors import HarnessError
from mountproof.history.plugin_mounts import parse_mounts, parse_task_mounts
from mountproof.history.records import HostSeen, NomadSeen, Observation, PluginEvent, RecordSeen
from mountproof.history.views import Request, Task, TaskMount
from mountproof.hosts.interface import Host, HostLost, HostSnapshot, Process
from mountproof.nomad import layout
from mountproof.nomad.stand_in import REVISION
from mountproof.nomad.transport import Unanswered
from mountproof.runner.file_follower import FileFollower
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.readings import BlockMarks, fields_of, record_new_jobs, search_logs
from mountproof.runner.waiting import SHORTEST_PAUSE
from mountproof.scenario.steps.expectations import ExpectLog
from mountproof.scenario.steps.jobs import Settle

ALLOC_ID = "NOMAD_ALLOC_ID"
_LOG_INTERVAL = 1.0
"""Every so many seconds, the logs are fetched and each client is asked whether it answers."""
_BLOCKING_QUERY = 2.0

_ProcessKey = tuple[int, int]


@dataclass(frozen=True)
class _Reading:
    """One host's latest snapshot, and the record that was made from it."""

    snapshot: HostSnapshot
    wanted: dict[_ProcessKey, dict[str, str]]
    tasks: dict[_ProcessKey, Process]
    seen: HostSeen


class Observer:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self.disk_space = DiskSpaceGuard(cluster.store.free_disk_bytes)
        self._journal = FileFollower(layout.JOURNAL)
        self._folder = layout.plugin_folder(cluster.scenario.plugin.types[-1])
        self._last: dict[str, _Reading] = {}
        self._records: dict[str | None, dict[str, Any]] = {}
        self._task_mounts: dict[tuple[str, _ProcessKey], dict[str, TaskMount]] = {}
        self._block_marks = BlockMarks(cluster)
        self._logs_fetched_at = 0.0
        self._observed_at = time.monotonic()

    def reset_timer(self) -> None:
        """Start timing afresh, so that the time that a step's action took does not count as a slow observation."""
        self._observed_at = time.monotonic()

    def observe(self) -> bool:
        """Make one observation, and return whether anything changed.

        Nomad is asked last, so that it knows every allocation that the journal and the hosts name.
        """
        cluster, state, slow = self._cluster, self._cluster.state, ""
        before = state.now
        calls = self._read_journal()
        self._read_hosts()
        logs_due = time.monotonic() - self._logs_fetched_at > _LOG_INTERVAL
        try:
            self._read_nomad()
            self._block_marks.write_new()
            if logs_due:
                self._logs_fetched_at = time.monotonic()
                self.collect_logs()
                for agent in cluster.reachable("client"):
                    agent.nomad.ping()
        except Unanswered as error:
            slow = cluster.recorder.redact(str(error))
        if isinstance(step := state.step, ExpectLog):
            self.collect_logs()
            if (found := search_logs(step.expect_log, cluster)) != state.log_search:
                cluster.recorder.record(found)
        for agent in cluster.agents.values():
            agent.check_alive()
        # The disk is checked before anything new is judged. Only an observation that changes nothing may skip that.
        if logs_due or slow or cluster.recorder.has_unjudged or not cluster.recorder.judge.waiting:
            self.disk_space.require()
        took, self._observed_at = time.monotonic() - self._observed_at, time.monotonic()
        if took > PROMPT * cluster.options.time_scale:
            slow = slow or f"one observation of the cluster took {took:.1f} s"
        cluster.recorder.record(Observation(time=cluster.recorder.now(), slow=slow))
        return calls or state.now is not before

    def await_nodes(self) -> None:
        """Block until the servers report a change to a node, or for a while. That time does not count as slow."""
        time.sleep(SHORTEST_PAUSE)  # A server that refuses the query does so at once.
        began = time.monotonic()
        with suppress(Unanswered):  # The next observation meets the same failure.
            self._cluster.reader.await_nodes(self._cluster.nomad.transport, _BLOCKING_QUERY)
        self._observed_at += min(time.monotonic() - began, _BLOCKING_QUERY)

    def refresh(self) -> None:
        """Record what has changed without having it judged, because a person may be in the middle of something."""
        self._read_journal()
        self._read_hosts()
        self.collect_logs()
        self._read_nomad()

    def collect_logs(self) -> None:
        for agent in self._cluster.agents.values():
            agent.collect_log()

    def _read_journal(self) -> bool:
        recorder = self._cluster.recorder
        text = self._journal.read(self._cluster.store)
        if text:
            recorder.save("journal.jsonl", text, append=True)
        for line in text.split("\n")[:-1]:
            try:
                recorder.record(PluginEvent.model_validate_json(line))
            except ValueError:
                raise HarnessError(f"the plugin's journal is damaged, perhaps by a full disk: {line[:200]}") from None
        return bool(text)

    def _read_nomad(self) -> None:
        cluster, state = self._cluster, self._cluster.state
        if not state.intent.has_quorum(cluster.scenario):
            return
        wanted = [alloc.job for alloc in state.now.allocs.values() if alloc.wanted]
        short = [job for job, count in state.intent.jobs.items() if wanted.count(job) < count]
        clients = [agent.name for agent in cluster.reachable("client")]
        has_own_jobs = state.has_free_requests or not all(job.writes and job.count for job in state.now.jobs.values())
        deploys = bool(state.intent.revisions) or isinstance(state.step, Settle)
        view = cluster.reader.read(
            cluster.nomad.transport, None if has_own_jobs or deploys else short, clients, deployments=deploys
        )
        if view is not state.now.nomad and view != state.now.nomad:
            record_new_jobs(view, cluster)
            cluster.recorder.record(NomadSeen(view=view))
        for name in self._records | cluster.reader.records:
            if (fields := cluster.reader.records.get(name)) != self._records.get(name):
                cluster.recorder.record(RecordSeen(volume=name, fields=fields))
        self._records = dict(cluster.reader.records)

    def _read_hosts(self) -> None:
        cluster = self._cluster
        for agent in cluster.of_role("client"):
            # This is done even if the host is unchanged, because the call behind a mount may be read after the mount.
            seen = cluster.storage.attribute_mounts(self._read_host(agent.host))
            known = cluster.state.now.hosts.get(agent.name)
            if seen is not known and seen != known:
                cluster.recorder.record(seen)

    def _read_host(self, host: Host) -> HostSeen:
        """A task counts only if it was there before the mounts were read and still is, so the two can be compared."""
        last = self._last.get(host.name)
        earlier = last.tasks if last else {}
        for last_try in (False, True):
            wanted = {key: self._volumes_of(process) for key, process in earlier.items()}
            reads = [path for folders in wanted.values() for path in folders.values()]
            snapshot = host.snapshot(reads=reads, variable=ALLOC_ID, folders=self._folder)
            if last and last.snapshot is snapshot and last.wanted == wanted:
                return last.seen
            later = _tasks_among(snapshot.processes)
            if later.keys() <= earlier.keys() or last_try:
                break
            earlier = later
        steady = tuple(
            Task(
                alloc=process.env[ALLOC_ID],
                name=process.env.get("NOMAD_TASK_NAME", ""),
                pid=process.pid,
                started=process.started,
                revision=int(text) if (text := process.env.get(REVISION, "")).isdecimal() else 0,
                mounts=self._mounts_of(host, process),
                **fields_of({folder: snapshot.reads[path] for folder, path in wanted[key].items()}),
            )
            for key, process in earlier.items()
            if key in later
        )
        mounts = parse_mounts(snapshot.mountinfo, self._folder, layout.VOLUMES)
        seen = HostSeen(node=host.name, mounts=mounts, folders=tuple(snapshot.folders), tasks=steady)
        self._last[host.name] = _Reading(snapshot, wanted, later, seen)
        return seen

    def _volumes_of(self, process: Process) -> dict[str, str]:
        """Map each of a task's volume folders to a path through the task's root, which shows what the task reads."""
        task = process.env.get("NOMAD_TASK_NAME")
        folders = [each.destination for each in self._requests_of(process) if each.task == task]
        return {folder: f"/proc/{process.pid}/root{folder}" for folder in folders if folder}

    def _mounts_of(self, host: Host, process: Process) -> dict[str, TaskMount] | None:
        """A task's mounts are made before it starts, so they are read only once."""
        key, task = (host.name, (process.pid, process.started)), process.env.get("NOMAD_TASK_NAME", "")
        destinations = [folder for each in self._requests_of(process) for folder in each.mounts.get(task, ())]
        if destinations and key not in self._task_mounts:
            with suppress(HarnessError):  # The kernel refuses to list the mounts of a process that is ending.
                if table := host.read(f"/proc/{process.pid}/mountinfo").decode(errors="replace"):
                    self._task_mounts[key] = parse_task_mounts(table, destinations)
        return self._task_mounts.get(key)

    def _requests_of(self, process: Process) -> list[Request]:
        """The `volume` blocks of a task's group, if its job is known yet."""
        env, now = process.env, self._cluster.state.now
        job = now.alloc_jobs.get(env[ALLOC_ID]) or now.jobs.get(
            f"{env.get('NOMAD_NAMESPACE')}/{env.get('NOMAD_JOB_ID')}"
        )
        return [each for each in job.requests if each.group == env.get("NOMAD_GROUP_NAME")] if job else []


def _tasks_among(processes: Iterable[Process]) -> dict[_ProcessKey, Process]:
    """Return the oldest process of each task."""
    oldest: dict[tuple[str, str], Process] = {}
    for process in sorted(processes, key=lambda each: (each.started, each.pid)):
        oldest.setdefault((process.env[ALLOC_ID], process.env.get("NOMAD_TASK_NAME", "")), process)
    return {(process.pid, process.started): process for process in oldest.values()}


MINIMUM_FREE_BYTES = 10**9
"""Well before the disk is full, Nomad stops placing groups, which ask for 300 MB each by default."""


class DiskSpaceGuard:
    """On a full disk an agent refuses requests or dies, and can't even log why. So nothing is judged then."""

    def __init__(self, free: Callable[[], int]) -> None:
        self._free = free
        self._least = MINIMUM_FREE_BYTES

    def require(self) -> None:
        """Raise if the disk is nearly full or has been, since what was seen meanwhile can't be believed."""
        with suppress(HostLost):  # Whoever needs that host next reports it.
            self._least = min(self._least, self._free())
        if self._least < MINIMUM_FREE_BYTES:
            raise HarnessError(
                f"the hosts' disk is full, or nearly: it has {self._least // 10**6} MB of space left, "
                f"and a cluster needs {MINIMUM_FREE_BYTES // 10**6} MB. Make room in /var/tmp on the hosts' machine, "
                "or with --backend docker in the engine's data root"
            )
