"""Reads the plugin's journal, each client's kernel and Nomad's API, and records what has changed."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mountproof.checks.deadlines import PROMPT
from mountproof.errors import HarnessError
from mountproof.history.records import NomadSeen, Observation, PluginEvent, RecordSeen
from mountproof.hosts.interface import HostLost
from mountproof.nomad import layout
from mountproof.nomad.transport import Unanswered
from mountproof.runner.file_follower import FileFollower
from mountproof.runner.host_reader import HostReader
from mountproof.runner.live_cluster import LiveCluster
from mountproof.runner.readings import BlockMarks, Inspector, record_new_jobs, search_logs
from mountproof.scenario.steps.expectations import ExpectLog, ExpectRecords
from mountproof.scenario.steps.jobs import Settle

_LOG_INTERVAL = 2.0
"""Every so many seconds, the logs are fetched and each client is asked whether it answers."""


class Observer:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self.disk_space = DiskSpaceGuard(cluster.store.free_disk_bytes)
        self._journal = FileFollower(layout.JOURNAL)
        self._hosts = [HostReader(agent.host, cluster.state) for agent in cluster.of_role("client")]
        self._records: dict[str | None, dict[str, Any]] = {}
        self._inspector = Inspector(cluster)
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
            if isinstance(state.step, ExpectRecords) and self._inspector.inspect(state.step):
                self._read_journal()  # The plugin has been asked for its lists.
                self.reset_timer()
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

    def await_event(self, seconds: float) -> None:
        """Wait for the plugin to get or end a call, or for the servers to change their state, or for so long.

        Nearly all that happens on a client shows in one of the two. The wait does not count as slow.
        """
        began = time.monotonic()
        self._cluster.store.await_write([layout.JOURNAL, *layout.RAFT_LOGS], seconds)
        self._observed_at += min(time.monotonic() - began, seconds)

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
        may_have_dynamic = (
            state.has_free_requests
            or any(each.is_dynamic for each in state.scenario.volumes.values())
            or any(each.id for each in state.now.host_volumes.values())
        )
        cluster.reader.jobs_with_disks = {name for name, job in state.now.jobs.items() if job.sticky_disks}
        view = cluster.reader.read(
            cluster.nomad.transport,
            None if has_own_jobs or deploys else short,
            clients,
            deployments=deploys,
            host_volumes=may_have_dynamic and not state.too_old_for_dynamic("server"),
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
        for reader in self._hosts:
            # This is done even if the host is unchanged, because the call behind a mount may be read after the mount.
            seen = cluster.storage.attribute_mounts(reader.read())
            known = cluster.state.now.hosts.get(seen.node)
            if seen is not known and seen != known:
                cluster.recorder.record(seen)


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
