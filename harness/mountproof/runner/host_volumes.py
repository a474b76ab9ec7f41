"""Makes a scenario's host volumes, deletes them, and wipes a client's disk."""

from collections.abc import Callable, Sequence
from functools import partial

from mountproof.errors import HarnessError, Unsupported
from mountproof.history.views import Sample
from mountproof.hosts import paths
from mountproof.nomad import layout
from mountproof.nomad.host_volumes import folder_of, host_volume_json, static_volumes
from mountproof.runner.agent import Agent
from mountproof.runner.live_cluster import LiveCluster
from mountproof.scenario.fields import short_name, split_name
from mountproof.scenario.needs import needs_host_plugin
from mountproof.scenario.steps.base import Wiped

_Requests = list[Callable[[], Sample]]
_MAKE = "import os, sys\nfor each in sys.argv[1:]: os.makedirs(each, exist_ok=True); os.chmod(each, 0o777)"
_SET_ASIDE = """import os, sys, tempfile
for each in filter(os.path.lexists, sys.argv[2:]): os.rename(each, tempfile.mkdtemp(dir=sys.argv[1]) + '/wiped')"""
"""Nothing is deleted before the whole disk is, so nothing can be deleted through a mount."""
_PLUGIN = "#!{python}\nfrom mountproof_plugin.host_volumes import main\n\nmain({store!r}, {node!r})\n"


def prepare_client(cluster: LiveCluster, client: Agent) -> None:
    """A client does not start if the folder of a static volume is missing."""
    _python(client, _MAKE, [each.path for each in static_volumes(cluster.scenario, client.name).values()])
    if needs_host_plugin(cluster.scenario):
        script = _PLUGIN.format(python=paths.PYTHON, store=paths.STORE, node=client.name)
        client.host.write(layout.HOST_PLUGIN, script.encode(), mode=0o755)


def submissions(cluster: LiveCluster, name: str, capacity: int | None = None) -> _Requests:
    """Return the requests that make a dynamic volume on each of its clients, or update it where it exists."""
    volume, state, requests = cluster.scenario.volumes[name], cluster.state, _Requests()
    if not state.number and (old := state.too_old_for_dynamic("server") + state.too_old_for_dynamic("client")):
        raise Unsupported(f"{short_name(name)} is a dynamic host volume, and {old[0]} is older than Nomad 1.10")
    for node in cluster.scenario.clients_with(name):
        if volume.host == "registered":
            _python(cluster.agents[node], _MAKE, [folder_of(name, volume)])
        existing = next((each.id for each in state.now.dynamic_volumes(name, node)), "")
        body = host_volume_json(name, volume, cluster.node_id(node), existing, capacity)
        requests.append(partial(cluster.nomad.submit_host_volume, body))
    return requests


def deletions(cluster: LiveCluster, name: str) -> _Requests:
    """A volume that does not exist has no ID, and is asked for by its name, so that Nomad can refuse that."""
    namespace, identifier = split_name(name)
    ids = [each.id for each in cluster.state.now.dynamic_volumes(name)] or [identifier]
    return [partial(cluster.nomad.delete_host_volume, namespace, each) for each in ids]


def wipe_client(cluster: LiveCluster, client: Agent, parts: Sequence[Wiped]) -> None:
    """A static volume gets an empty folder in place of its own, as an operator would give it."""
    known = [each for (node, _), each in cluster.state.now.host_volumes.items() if node == client.name]
    volumes = [each for each in known if each.path.startswith(f"{paths.DISK}/") and "host-volumes" in parts]
    folders = {"allocations": layout.ALLOCS, "state": f"{layout.CLIENT}/state.db"}
    set_aside(client, [*(each.path for each in volumes), *(folders[part] for part in parts if part in folders)])
    _python(client, _MAKE, [each.path for each in volumes if not each.id])


def set_aside(agent: Agent, wiped: Sequence[str]) -> None:
    _python(agent, _SET_ASIDE, [paths.DISK, *wiped] if wiped else [])


def _python(agent: Agent, code: str, arguments: Sequence[str]) -> None:
    if arguments and (done := agent.host.run([paths.PYTHON, "-c", code, *arguments])).status != 0:
        raise HarnessError(f"the disk of {agent.name} could not be changed: {done.stderr.strip()[-300:]}")
