"""Asks the three witnesses, and records what has changed."""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from mountproof.checks.deadlines import PROMPT
from mountproof.errors import HarnessError
from mountproof.history.mountinfo import parse_mounts
from mountproof.history.records import HostSeen, NomadSeen, Observation, PluginEvent
from mountproof.history.views import Task
from mountproof.hosts.interface import Host, HostSnapshot, Process
from mountproof.nomad import layout
from mountproof.nomad.transport import Unanswered
from mountproof.runner.disk_space import DiskSpaceGuard
from mountproof.runner.file_follower import FileFollower
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.waiting import SHORTEST_PAUSE

ALLOC_ID = "NOMAD_ALLOC_ID"
_ROUNDS = 1.0
"""Seconds between the rounds in which logs are fetched and every agent is asked whether it answers."""
_BLOCKING = 2.0

_Identity = tuple[int, int]


@dataclass(frozen=True)
class _Reading:
    """One host's last answer, and what was made of it."""

    snapshot: HostSnapshot
    wanted: dict[_Identity, dict[str, str]]
    tasks: dict[_Identity, Process]
    seen: HostSeen


class Observer:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self.disk_space = DiskSpaceGuard(cluster.store.free_disk_bytes)
        self._journal = FileFollower(layout.JOURNAL)
        self._folder = layout.plugin_folder(cluster.scenario.plugin.types[-1])
        self._last: dict[str, _Reading] = {}
        self._last_round = 0.0
        self._last_look = time.monotonic()

    def begin(self) -> None:
        """A step's action may take as long as it needs without counting as slow."""
        self._last_look = time.monotonic()

    def look(self) -> bool:
        """True if anything changed. Nomad is asked last, so it knows every allocation that the others name."""
        cluster, state, slow = self._cluster, self._cluster.state, ""
        before = state.now
        calls = self._read_journal()
        self._read_hosts()
        round_due = time.monotonic() - self._last_round > _ROUNDS
        try:
            self._read_nomad()
            if round_due:
                self._last_round = time.monotonic()
                self.collect_logs()
                for agent in cluster.reachable("client"):
                    agent.answers()
        except Unanswered as error:
            slow = cluster.recorder.redact(str(error))
        for agent in cluster.agents.values():
            agent.check_alive()
        # Only a look that finds a wait as the last one left it can do without this, and then not for long.
        if round_due or slow or cluster.recorder.has_news or not cluster.recorder.judge.waiting:
            self.disk_space.require()
        took, self._last_look = time.monotonic() - self._last_look, time.monotonic()
        if took > PROMPT * cluster.settings.time_scale:
            slow = slow or f"one look at the cluster took {took:.1f} s"
        cluster.recorder.record(Observation(time=cluster.recorder.now(), slow=slow))
        return calls or state.now is not before

    def await_nodes(self) -> None:
        """Block until the servers have news of a node, or for a while. That time does not count as slow."""
        time.sleep(SHORTEST_PAUSE)  # A server that refuses the query does so at once.
        began = time.monotonic()
        with suppress(Unanswered):  # The next look meets it too.
            self._cluster.reader.await_nodes(self._cluster.api, _BLOCKING)
        self._last_look += min(time.monotonic() - began, _BLOCKING)

    def glance(self) -> None:
        """Record what has changed, and have none of it judged: a person may be in the middle of something."""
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
                recorder.record(PluginEvent.model_validate(json.loads(line)))
            except ValueError:
                raise HarnessError(f"the plugin's journal is damaged, perhaps by a full disk: {line[:200]}") from None
        return bool(text)

    def _read_nomad(self) -> None:
        cluster, state = self._cluster, self._cluster.state
        if not state.intent.has_quorum(cluster.scenario):
            return
        wanted = [alloc.job for alloc in state.now.allocs.values() if alloc.wanted]
        short = [job for job, count in state.intent.jobs.items() if wanted.count(job) < count]
        view = cluster.reader.read(cluster.api, short, [agent.name for agent in cluster.reachable("client")])
        if view is not state.now.nomad and view != state.now.nomad:
            cluster.recorder.record(NomadSeen(view=view))

    def _read_hosts(self) -> None:
        cluster = self._cluster
        for agent in cluster.of_role("client"):
            seen, known = self._read_host(agent.host), cluster.state.now.hosts.get(agent.name)
            if cluster.driver:  # At every look, since a label can come a look after its mount.
                seen = seen.model_copy(update={"mounts": cluster.driver.labels.put_on(agent.name, seen.mounts)})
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
                reads={folder: snapshot.reads[path] for folder, path in wanted[key].items()},
            )
            for key, process in earlier.items()
            if key in later
        )
        mounts = parse_mounts(snapshot.mountinfo, self._folder, layout.VOLUMES)
        seen = HostSeen(node=host.name, mounts=mounts, folders=tuple(snapshot.folders), tasks=steady)
        self._last[host.name] = _Reading(snapshot, wanted, later, seen)
        return seen

    def _volumes_of(self, process: Process) -> dict[str, str]:
        """Each with a path through the task's own root: that is what the task reads, whatever the host has mounted."""
        env = process.env
        job = self._cluster.state.now.jobs.get(f"{env.get('NOMAD_NAMESPACE')}/{env.get('NOMAD_JOB_ID')}")
        folders = [request.destination for request in job.requests if request.destination] if job else []
        return {folder: f"/proc/{process.pid}/root{folder}" for folder in folders}


def _tasks_among(processes: Iterable[Process]) -> dict[_Identity, Process]:
    """The oldest process of each task."""
    oldest: dict[tuple[str, str], Process] = {}
    for process in sorted(processes, key=lambda each: (each.started, each.pid)):
        oldest.setdefault((process.env[ALLOC_ID], process.env.get("NOMAD_TASK_NAME", "")), process)
    return {(process.pid, process.started): process for process in oldest.values()}
