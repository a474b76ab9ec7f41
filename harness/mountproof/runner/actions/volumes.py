"""Actions on volumes."""

from collections.abc import Callable, Sequence
from functools import partial

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.nomad.volume_specs import submitted_hcl, submitted_json
from mountproof.nomad.volumes import names_external_id, volume_hcl, volume_json
from mountproof.runner import host_volumes
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario import distinct_values
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import volumes


def create_or_register(cluster: LiveCluster, name: str, *, expect_accepted: bool = True) -> Deferred:
    """A volume is registered if no controller can create it, or if it is meant for storage that is made otherwise."""
    volume = cluster.scenario.volumes[name]
    if volume.host or cluster.scenario.plugin.layout == "node-only" or volume.shares or names_external_id(volume):
        return _register(cluster, name)
    send = _submission(cluster, name, cluster.state.intent.capacities.get(name))

    def create() -> Sample:
        answer = send()
        if expect_accepted and answer.status != 200:
            cluster.storage.raise_if_unsupported(name, answer.text)
        return answer

    return defer(create)


def _register(cluster: LiveCluster, name: str) -> Deferred:
    if cluster.scenario.volumes[name].host:
        return _each(host_volumes.submissions(cluster, name, cluster.state.intent.capacities.get(name)))
    known, owner = cluster.state.now.nomad.volumes, cluster.scenario.storage_owner(name)
    if name in known:
        external_id = known[name].external_id
    elif owner == name:
        external_id, cluster.contexts[name] = cluster.storage.provision(name)
    elif owner in known:
        external_id, cluster.contexts[name] = known[owner].external_id, cluster.reader.context_of(owner)
    else:
        raise HarnessError(f"{name} shares the storage of {owner}, which the servers do not have")
    return defer(_submission(cluster, name, cluster.state.intent.capacities.get(name), external_id))


def _each(requests: Sequence[Callable[[], Sample]]) -> Deferred:
    return lambda: [request() for request in requests]


def _submission(cluster: LiveCluster, name: str, capacity: int | None, external_id: str = "") -> Callable[[], Sample]:
    """Record what will be asked for, and return what creates the volume or, with `external_id`, registers it."""
    recorder, volume = cluster.recorder, cluster.scenario.volume_as_sent(name)
    if volume.file:
        hcl = volume_hcl(name, volume, capacity=capacity, external_id=external_id)
        recorder.record(submitted_hcl(hcl, recorder.secrets.tag_key))
        arguments = ["volume", "register" if external_id else "create", "-"]
        return partial(cluster.ask_through_cli, arguments, stdin=hcl, namespace=split_name(name)[0])
    if external_id:
        volume = volume.model_copy(update={"context": volume.context | cluster.contexts.get(name, {})})
    if distinct_values.apply_to(cluster.scenario):
        volume = distinct_values.volume_with(name, volume)
    topologies = distinct_values.topologies(name, cluster.scenario)
    body = volume_json(name, volume, capacity=capacity, external_id=external_id, topologies=topologies)
    recorder.record(submitted_json(body, recorder.secrets.tag_key))
    return partial(cluster.nomad.submit_volume, name, body)


@act.register
def _create(step: volumes.Create, cluster: LiveCluster) -> Deferred:
    return create_or_register(cluster, step.volume, expect_accepted=step.expect == "accepted")


@act.register
def _register_volume(step: volumes.Register, cluster: LiveCluster) -> Deferred:
    return _register(cluster, step.volume)


@act.register
def _expand(step: volumes.Expand, cluster: LiveCluster) -> Deferred:
    """Nomad expands a volume that is created again with a larger minimum."""
    if cluster.scenario.volumes[step.volume].host:
        return _each(host_volumes.submissions(cluster, step.volume, step.to))
    return defer(_submission(cluster, step.volume, step.to))


@act.register
def _snapshot(step: volumes.Snapshot, cluster: LiveCluster) -> Deferred:
    namespace, identifier = split_name(step.volume)
    volume, name = cluster.scenario.volume_as_sent(step.volume), f"{namespace}.{identifier}.{cluster.state.number}"

    def take_snapshot() -> Sample:
        answer, snapshot_id = cluster.nomad.snapshot_volume(step.volume, volume, name)
        if snapshot_id is not None:
            cluster.snapshots[step.volume] = snapshot_id
        return answer

    return defer(take_snapshot)


@act.register
def _detach(step: volumes.Detach, cluster: LiveCluster) -> Deferred:
    return defer(cluster.nomad.detach_volume, step.volume, cluster.node_id(step.node))


@act.register
def _delete(step: volumes.Delete, cluster: LiveCluster) -> Deferred:
    if cluster.scenario.volumes[step.volume].host:
        return _each(host_volumes.deletions(cluster, step.volume))
    if cluster.scenario.plugin.layout == "node-only":
        return defer(cluster.nomad.deregister_volume, step.volume)
    return defer(cluster.nomad.delete_volume, step.volume)
