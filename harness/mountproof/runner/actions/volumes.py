"""Actions on volumes."""

import json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.api import named
from mountproof.nomad.volumes import premade_id, secrets_of, volume_request
from mountproof.runner import own_volumes
from mountproof.runner.actions.registry import Ask, act, ask
from mountproof.runner.site import Site
from mountproof.scenario.fields import split_name
from mountproof.scenario.steps import volumes
from mountproof.scenario.vocabulary import PLUGIN_ID

_VOLUME = "/v1/volume/csi"
_MAKE_FOLDER = "import os, sys; os.makedirs(sys.argv[1], exist_ok=True); os.chmod(sys.argv[1], 0o777)"


def make(site: Site, name: str, *, wanted: bool = True) -> Sample:
    """With no controller to create it, a volume is registered."""
    if site.scenario.plugin.layout == "node-only" or own_volumes.is_premade(site.scenario.volumes[name]):
        return _register(site, name)
    answer = _send(site, name, site.capacities.get(name))
    if site.driver and wanted:
        site.driver.require_accepted(name, answer)
    return answer


def _send(site: Site, name: str, capacity: int | None, external_id: str = "") -> Sample:
    """Create the volume or, with `external_id`, register it."""
    volume = site.scenario.volume_as_sent(name)
    if volume.file:
        return own_volumes.send(site, name, capacity=capacity, external_id=external_id)
    if external_id and name in site.contexts:
        volume = volume.model_copy(update={"context": volume.context | site.contexts[name]})
    body = volume_request(name, volume, capacity=capacity, external_id=external_id)
    return site.api.request("PUT", named(_VOLUME, name, "" if external_id else "/create"), body)


def _register(site: Site, name: str) -> Sample:
    volume, known = site.scenario.volumes[name], site.state.now.nomad.volumes.get(name)
    external_id = known.external_id if known else premade_id(name, volume)
    if known is None and site.driver:
        external_id, site.contexts[name] = site.driver.premake(name)
    elif known is None:
        made = site.store.run([paths.PYTHON, "-c", _MAKE_FOLDER, f"{layout.VOLUMES}/{external_id}"])
        if made.status != 0:
            raise HarnessError(f"the storage of {name} could not be made: {made.stderr.strip()[-300:]}")
    return _send(site, name, site.capacities.get(name), external_id)


@act.register
def _create(step: volumes.Create, site: Site) -> Ask:
    return lambda: [make(site, step.volume, wanted=step.expect == "accepted")]


@act.register
def _register_volume(step: volumes.Register, site: Site) -> Ask:
    return lambda: [_register(site, step.volume)]


@act.register
def _expand(step: volumes.Expand, site: Site) -> Ask:
    """Nomad expands a volume that is created again with a larger minimum."""
    if step.expect == "accepted":
        site.capacities[step.volume] = step.to
    return lambda: [_send(site, step.volume, step.to)]


@act.register
def _snapshot(step: volumes.Snapshot, site: Site) -> Ask:
    namespace, identifier = split_name(step.volume)
    snapshot = {
        "SourceVolumeID": identifier,
        "PluginID": PLUGIN_ID,
        "Name": f"{namespace}.{identifier}.{site.state.number}",
        "Secrets": secrets_of(site.scenario.volume_as_sent(step.volume)),
    }

    def take() -> list[Sample]:
        answer = site.api.request("PUT", f"/v1/volumes/snapshot?namespace={namespace}", {"Snapshots": [snapshot]})
        if answer.status == 200:
            site.snapshots[step.volume] = json.loads(answer.text)["Snapshots"][0]["ID"]
        return [answer]

    return take


@act.register
def _detach(step: volumes.Detach, site: Site) -> Ask:
    return ask(site, "DELETE", named(_VOLUME, step.volume, "/detach", node=site.node_id(step.node)))


@act.register
def _delete(step: volumes.Delete, site: Site) -> Ask:
    site.capacities.pop(step.volume, None)
    return ask(
        site, "DELETE", named(_VOLUME, step.volume, "" if site.scenario.plugin.layout == "node-only" else "/delete")
    )
