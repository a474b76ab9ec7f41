"""Actions on volumes."""

import json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.transport import named
from mountproof.nomad.volumes import premade_id, secrets_of, volume_request
from mountproof.runner import volume_files
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import volumes
from mountproof.scenario.vocabulary import PLUGIN_ID

_VOLUME = "/v1/volume/csi"
_MAKE_FOLDER = "import os, sys; os.makedirs(sys.argv[1], exist_ok=True); os.chmod(sys.argv[1], 0o777)"


def make(cluster: LiveCluster, name: str, *, wanted: bool = True) -> Sample:
    """With no controller to create it, a volume is registered."""
    if cluster.scenario.plugin.layout == "node-only" or volume_files.is_premade(cluster.scenario.volumes[name]):
        return _register(cluster, name)
    answer = _send(cluster, name, cluster.capacities.get(name))
    if cluster.driver and wanted:
        cluster.driver.require_accepted(name, answer)
    return answer


def _send(cluster: LiveCluster, name: str, capacity: int | None, external_id: str = "") -> Sample:
    """Create the volume or, with `external_id`, register it."""
    volume = cluster.scenario.volume_as_sent(name)
    if volume.file:
        return volume_files.send(cluster, name, capacity=capacity, external_id=external_id)
    if external_id and name in cluster.contexts:
        volume = volume.model_copy(update={"context": volume.context | cluster.contexts[name]})
    body = volume_request(name, volume, capacity=capacity, external_id=external_id)
    return cluster.api.request("PUT", named(_VOLUME, name, "" if external_id else "/create"), body)


def _register(cluster: LiveCluster, name: str) -> Sample:
    volume, known = cluster.scenario.volumes[name], cluster.state.now.nomad.volumes.get(name)
    external_id = known.external_id if known else premade_id(name, volume)
    if known is None and cluster.driver:
        external_id, cluster.contexts[name] = cluster.driver.premake(name)
    elif known is None:
        made = cluster.store.run([paths.PYTHON, "-c", _MAKE_FOLDER, f"{layout.VOLUMES}/{external_id}"])
        if made.status != 0:
            raise HarnessError(f"the storage of {name} could not be made: {made.stderr.strip()[-300:]}")
    return _send(cluster, name, cluster.capacities.get(name), external_id)


@act.register
def _create(step: volumes.Create, cluster: LiveCluster) -> Ask:
    return lambda: [make(cluster, step.volume, wanted=step.expect == "accepted")]


@act.register
def _register_volume(step: volumes.Register, cluster: LiveCluster) -> Ask:
    return lambda: [_register(cluster, step.volume)]


@act.register
def _expand(step: volumes.Expand, cluster: LiveCluster) -> Ask:
    """Nomad expands a volume that is created again with a larger minimum."""
    if step.expect == "accepted":
        cluster.capacities[step.volume] = step.to
    return lambda: [_send(cluster, step.volume, step.to)]


@act.register
def _snapshot(step: volumes.Snapshot, cluster: LiveCluster) -> Ask:
    namespace, identifier = split_name(step.volume)
    snapshot = {
        "SourceVolumeID": identifier,
        "PluginID": PLUGIN_ID,
        "Name": f"{namespace}.{identifier}.{cluster.state.number}",
        "Secrets": secrets_of(cluster.scenario.volume_as_sent(step.volume)),
    }

    def take() -> list[Sample]:
        answer = cluster.api.request("PUT", f"/v1/volumes/snapshot?namespace={namespace}", {"Snapshots": [snapshot]})
        if answer.status == 200:
            cluster.snapshots[step.volume] = json.loads(answer.text)["Snapshots"][0]["ID"]
        return [answer]

    return take


@act.register
def _detach(step: volumes.Detach, cluster: LiveCluster) -> Ask:
    return ask(cluster, "DELETE", named(_VOLUME, step.volume, "/detach", node=cluster.node_id(step.node)))


@act.register
def _delete(step: volumes.Delete, cluster: LiveCluster) -> Ask:
    cluster.capacities.pop(step.volume, None)
    return ask(
        cluster,
        "DELETE",
        named(_VOLUME, step.volume, "" if cluster.scenario.plugin.layout == "node-only" else "/delete"),
    )
