"""Learns the job of each allocation that no `run` step accounts for, such as one that `nomad job run` made."""

from mountproof.history.records import JobSubmitted
from mountproof.history.views import NomadView
from mountproof.nomad.reader import read_alloc_job
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.vocabulary import PLUGIN_JOBS

_WHAT_AN_ALLOCATION_DOES = {"requests", "type", "tasks", "host_volumes", "stop_seconds"}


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
