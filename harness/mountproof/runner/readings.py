"""What an observation reads besides the mounts and Nomad's lists: new jobs, volumes' files and the agents' logs."""

import time
from collections.abc import Mapping
from typing import Any

from mountproof.history.records import JobSubmitted, LogSearched
from mountproof.history.views import MARK_SUFFIX, NomadView
from mountproof.hosts.paths import READ_DEVICE, READ_ERROR, READ_START
from mountproof.nomad.inspection import Inspection
from mountproof.nomad.reader import read_alloc_job
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.steps.expectations import ExpectedLines, ExpectRecords
from mountproof.scenario.vocabulary import PLUGIN_JOBS

# The marks are lines at the start of the device, each with an allocation and a volume. A NUL follows the last.

_WHAT_AN_ALLOCATION_DOES = {"requests", "type", "tasks", "unwatched", "stop_seconds"}


def record_new_jobs(view: NomadView, cluster: LiveCluster) -> None:
    """Call this before the view is recorded, so that no check meets an allocation without its job."""
    state = cluster.state
    for alloc in view.allocs:
        submitted = state.now.jobs.get(alloc.job)
        is_known = alloc.id in state.now.allocs or (submitted and not state.has_free_requests)
        if not is_known and alloc.job not in PLUGIN_JOBS.values():
            job = read_alloc_job(cluster.nomad.transport, alloc)
            if job and not (submitted and _is_same(job, submitted)):
                cluster.recorder.record(job.model_copy(update={"alloc": alloc.id, "writes": False}))


def _is_same(one: JobSubmitted, other: JobSubmitted) -> bool:
    return one.model_dump(include=_WHAT_AN_ALLOCATION_DOES) == other.model_dump(include=_WHAT_AN_ALLOCATION_DOES)


def search_logs(expected: ExpectedLines, cluster: LiveCluster) -> LogSearched:
    found = [
        f"{agent.name}: {line.strip()}"
        for agent in cluster.agents.values()
        if expected.node in (None, agent.name)
        for line in agent.log_so_far().splitlines()
        if all(text in line for text in expected.contains)
    ]
    return LogSearched(count=len(found), text=found[-1][:400] if found else "")


def fields_of(reads: Mapping[str, dict[str, str] | None]) -> dict[str, Any]:
    """`reads` has what was read at each of the task's destinations."""
    fields: dict[str, dict[str, Any]] = {"reads": {}, "dead": {}, "devices": {}}
    for folder, read in reads.items():
        if read and READ_ERROR in read:
            fields["dead"][folder] = read[READ_ERROR]
        elif read and READ_START in read:
            marks = (line.partition(" ") for line in read[READ_START].splitlines())
            fields["reads"][folder] = {alloc + MARK_SUFFIX: volume for alloc, _, volume in marks}
            fields["devices"] |= {folder: read[READ_DEVICE]} if READ_DEVICE in read else {}
        else:
            fields["reads"][folder] = read
    return fields


_APPEND = """test -b "$0" && { IFS= read -rd '' old < "$0"; printf '%s%s\\n\\0' "$old" "$1" > "$0"; }"""


class BlockMarks:
    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self._written: set[tuple[str, str]] = set()

    def write_new(self) -> None:
        for use in self._cluster.state.now.uses:
            request, key = use.request, (use.alloc.id, use.volume)
            if use.reader and request.marked and request.attachment == "block-device" and key not in self._written:
                path = f"/proc/{use.reader.pid}/root{request.destination}"
                host = self._cluster.agents[use.alloc.node].host
                if host.run(["sh", "-c", _APPEND, path, f"{use.alloc.id} {use.volume}"]).status == 0:
                    self._written.add(key)


class Inspector:
    """Inspects the records when a step begins, and again for as long as they are wrong."""

    def __init__(self, cluster: LiveCluster) -> None:
        self._cluster = cluster
        self._step, self._time, self._pause = 0, 0.0, 0.0

    def inspect(self, step: ExpectRecords) -> bool:
        """Returns whether it was time to."""
        cluster, state = self._cluster, self._cluster.state
        is_first = self._step != state.number
        is_watched = cluster.recorder.judge.waiting
        if not is_first and not (is_watched and time.monotonic() > self._time + self._pause):
            return False
        plugin, has_plugin = state.scenario.plugin, state.plan.has_plugin
        usable = (
            has_plugin
            and plugin.layout != "node-only"
            and cluster.storage.is_self_contained
            and not state.intent.faults
        )
        listable = [
            each for each in ("list", "snapshots") if usable and each not in (*plugin.lacks, *state.intent.withdrawn)
        ]
        inspection = Inspection(cluster.nomad.transport, state.now, list(state.intent.jobs))
        seen = inspection.of_the_api(has_plugin=has_plugin, listable=listable)
        if step.expect_records == "all":
            seen = seen.model_copy(update={"printed": inspection.of_the_cli(cluster.run_cli, has_plugin=has_plugin)})
        cluster.recorder.record(seen)
        self._step, self._time = state.number, time.monotonic()
        self._pause = 0.5 if is_first else min(2 * self._pause, 4)
        return True
