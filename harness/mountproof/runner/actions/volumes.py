"""Actions on volumes."""

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.nomad.volumes import names_external_id, volume_hcl
from mountproof.runner.actions.registry import Deferred, act, defer
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import volumes


def create_or_register(cluster: LiveCluster, name: str, *, expect_accepted: bool = True) -> Sample:
    """A volume is registered if there is no controller to create it, or if its own file is one for registering."""
    if cluster.scenario.plugin.layout == "node-only" or names_external_id(cluster.scenario.volumes[name]):
        return _register(cluster, name)
    answer = _submit(cluster, name, cluster.capacities.get(name))
    if expect_accepted and answer.status != 200:
        cluster.storage.raise_if_unsupported(name, answer.text)
    return answer


def _register(cluster: LiveCluster, name: str) -> Sample:
    if known := cluster.state.now.nomad.volumes.get(name):
        external_id = known.external_id
    else:
        external_id, cluster.contexts[name] = cluster.storage.provision(name)
    return _submit(cluster, name, cluster.capacities.get(name), external_id)


def _submit(cluster: LiveCluster, name: str, capacity: int | None, external_id: str = "") -> Sample:
    """Create the volume or, with `external_id`, register it."""
    volume = cluster.scenario.volume_as_sent(name)
    if volume.file:
        hcl = volume_hcl(name, volume, capacity=capacity, external_id=external_id)
        return _submit_file(cluster, name, "register" if external_id else "create", hcl)
    if not external_id:
        return cluster.nomad.create_volume(name, volume, capacity=capacity)
    volume = volume.model_copy(update={"context": volume.context | cluster.contexts.get(name, {})})
    return cluster.nomad.register_volume(name, volume, external_id, capacity=capacity)


def _submit_file(cluster: LiveCluster, name: str, command: str, hcl: str) -> Sample:
    """Only Nomad's command line reads volume files. A success is given the status that the API would have given."""
    answer = cluster.run_cli(["volume", command, "-"], stdin=hcl, namespace=split_name(name)[0])
    if answer.status is None:
        raise HarnessError(f"`nomad volume {command}` did not end within {cluster.request_timeout:g} s for {name}")
    return Sample(status=answer.status or 200, text=answer.text)


@act.register
def _create(step: volumes.Create, cluster: LiveCluster) -> Deferred:
    return defer(create_or_register, cluster, step.volume, expect_accepted=step.expect == "accepted")


@act.register
def _register_volume(step: volumes.Register, cluster: LiveCluster) -> Deferred:
    return defer(_register, cluster, step.volume)


@act.register
def _expand(step: volumes.Expand, cluster: LiveCluster) -> Deferred:
    """Nomad expands a volume that is created again with a larger minimum."""
    if step.expect == "accepted":
        cluster.capacities[step.volume] = step.to
    return defer(_submit, cluster, step.volume, step.to)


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
    cluster.capacities.pop(step.volume, None)
    if cluster.scenario.plugin.layout == "node-only":
        return defer(cluster.nomad.deregister_volume, step.volume)
    return defer(cluster.nomad.delete_volume, step.volume)
