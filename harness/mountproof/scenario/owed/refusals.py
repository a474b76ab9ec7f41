"""Which requests about a volume must be refused."""

from mountproof.scenario.intent import Intent
from mountproof.scenario.owed.placement import users
from mountproof.scenario.setup import Setup

_NEEDS = {"expand": "expand", "snapshot": "snapshots"}


def why_refused(request: str, volume: str, intent: Intent, scenario: Setup) -> str | None:
    """`request` is the key of a step. Returns None if Nomad must carry it out."""
    is_update_of_host_volume = request in ("create", "register", "expand") and scenario.volumes[volume].host
    if (request == "delete" or is_update_of_host_volume) and users(volume, intent, scenario):
        return "the volume is in use"
    if not intent.eligible_clients(scenario):
        return "no client runs the plugin"
    if request in _NEEDS and not scenario.volumes[volume].host:
        if scenario.plugin.layout == "node-only":
            return "the plugin has no controller"
        if _NEEDS[request] in (*scenario.plugin.lacks, *intent.withdrawn):
            return "the plugin lacks the capability"
    return None
