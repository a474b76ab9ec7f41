"""Which requests about a volume, and which jobs that ask for one, must be refused."""

from typing import NamedTuple, get_args

from mountproof.scenario.intent import Intent
from mountproof.scenario.owed.placement import users
from mountproof.scenario.setup import Setup
from mountproof.scenario.vocabulary import SYSTEM_JOB_TYPES, HostAccess, access_mode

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


class Asked(NamedTuple):
    """A job's `volume` block, with what bears on it."""

    type: str
    access: str
    attachment: str
    read_only: bool
    per_alloc: bool
    sticky: bool
    has_options: bool
    job_type: str
    allocations: int
    canaries: int


def why_invalid(asked: Asked) -> set[str]:
    """Each reason for which Nomad must refuse the job."""
    is_host, mode = asked.type == "host", access_mode(asked.access)
    users = 1 if asked.per_alloc else asked.allocations
    reasons = {
        "each allocation has its own volume, and a system job's have no index": asked.per_alloc
        and asked.job_type in SYSTEM_JOB_TYPES,
        "a canary would need the volume of another allocation": asked.per_alloc and asked.canaries,
        "a volume is either sticky or per allocation": asked.per_alloc and asked.sticky,
        "it writes with a mode that only reads": not asked.read_only and not mode.writers,
        "mount options need a CSI volume's filesystem": asked.has_options
        and (is_host or asked.attachment == "block-device"),
        "a host volume has no such mode": is_host and asked.access not in ("", *get_args(HostAccess)),
        "a CSI volume needs an access mode": not is_host and not asked.access,
        "a CSI volume needs an attachment mode": not is_host and not asked.attachment,
        "the mode admits fewer allocations": not is_host
        and (users > mode.users or (not asked.read_only and 0 < mode.writers < users)),
    }
    return {reason for reason, applies in reasons.items() if applies}
