"""A volume from the user's own file. Only Nomad's command line reads that format, so that is what sends it."""

import json

from mountproof.errors import HarnessError
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.nomad.volumes import secrets_of
from mountproof.runner.agent import REQUEST_TIMEOUT
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.fields import split_name
from mountproof.scenario.model import Volume, storage_name
from mountproof.scenario.outline import outline
from mountproof.scenario.vocabulary import PLUGIN_ID


def is_premade(volume: Volume) -> bool:
    """Its file is one for `nomad volume register`."""
    return volume.file is not None and bool(outline(volume.file.contents()).get("external_id"))


def volume_hcl(name: str, volume: Volume, *, capacity: int | None = None, external_id: str = "") -> str:
    """The file, pointed at the fake plugin and its storage. Its lines keep their numbers, for Nomad's messages."""
    assert volume.file is not None
    text, (namespace, identifier) = volume.file.contents(), split_name(name)
    ours = {"id": identifier, "namespace": namespace, "name": storage_name(name, volume), "plugin_id": PLUGIN_ID}
    if external_id or is_premade(volume):
        ours["external_id"] = external_id
    if capacity:
        ours |= {"capacity_min": f"{capacity}B", "capacity_max": f"{capacity}B"}
    for key, value in ours.items():
        entry, literal = outline(text).first(key), json.dumps(value, ensure_ascii=False)
        if entry and entry.value is not None:
            text = text[: entry.value_span[0]] + literal + text[entry.value_span[1] :]
        else:
            text = f"{text.rstrip()}\n{key} = {literal}\n"
    for key, pairs in (("parameters", volume.parameters), ("secrets", secrets_of(volume))):
        if pairs and not outline(text).first(key):  # The driver's, for a file that has none of its own.
            lines = "".join(f"  {json.dumps(name)} = {json.dumps(value)}\n" for name, value in pairs.items())
            text = f"{text.rstrip()}\n{key} {{\n{lines}}}\n"
    return text


def send(cluster: LiveCluster, name: str, *, capacity: int | None = None, external_id: str = "") -> Sample:
    """Create the volume or, with `external_id`, register it. A success has the status that the API would give."""
    server, timeout = cluster.server, REQUEST_TIMEOUT * cluster.settings.time_scale
    hcl = volume_hcl(name, cluster.scenario.volume_as_sent(name), capacity=capacity, external_id=external_id)
    nomad = paths.nomad(cluster.builds[cluster.state.builds[server.name]].sha256)
    done = server.host.run(
        [nomad, "volume", "register" if external_id else "create", "-"],
        env={**cluster.cli_environment(), "NOMAD_NAMESPACE": split_name(name)[0]},
        stdin=hcl.encode(),
        timeout=timeout,
    )
    if done.status is None:
        raise HarnessError(f"`nomad volume` did not end within {timeout:g} s for {name}")
    return Sample(status=done.status or 200, text=done.stdout + done.stderr)
