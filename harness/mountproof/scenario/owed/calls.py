"""Which calls the plugin must get, and what each of them carries."""

from mountproof.scenario.setup import Plugin
from mountproof.scenario.vocabulary import ATTACH, DETACH, NODE_EXPAND, PUBLISH, STAGE, UNPUBLISH, UNSTAGE

CREATE, VALIDATE, EXPAND = "CreateVolume", "ValidateVolumeCapabilities", "ControllerExpandVolume"
FOR_A_JOB = (ATTACH, STAGE, PUBLISH)
AFTER_A_JOB = (UNPUBLISH, UNSTAGE, DETACH)
WITH_FURTHER_SECRETS = ("DeleteVolume", "CreateSnapshot")
"""The request behind these may add secrets to the volume's."""

CARRIERS = {
    "Secrets": (CREATE, VALIDATE, EXPAND, DETACH, *FOR_A_JOB, *WITH_FURTHER_SECRETS),
    "Parameters": (CREATE, VALIDATE),
    "RequestedCapabilities": (CREATE, VALIDATE),
    "Context": (VALIDATE, *FOR_A_JOB),
    "RequestedCapacityMin": (CREATE, EXPAND, NODE_EXPAND),
}
"""By a field of a volume, the calls that must carry it. Its mount options, topology and source go with `CREATE`."""


def certain_calls(plugin: Plugin, *, is_start: bool, is_alone: bool) -> list[str]:
    """The calls, in order, when an allocation starts or stops. It is alone if no other has its volume on its client."""
    sure = {PUBLISH, UNPUBLISH}
    if is_alone and "staging" not in plugin.lacks:
        sure |= {STAGE, UNSTAGE}
    if is_alone and plugin.attaches:
        sure |= {ATTACH, DETACH}
    return [rpc for rpc in (FOR_A_JOB if is_start else AFTER_A_JOB) if rpc in sure]
