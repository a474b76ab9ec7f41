"""What a scenario asks of its plugin, and why the user's own driver may not be able to give it."""

import re
from collections.abc import Collection, Iterator
from typing import get_args

from mountproof.errors import Unsupported
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.fields import short_name
from mountproof.scenario.model import Scenario
from mountproof.scenario.outline import outline
from mountproof.scenario.own_plugin import STRICT_IS_FOR_THE_FAKE
from mountproof.scenario.steps import expectations, requests
from mountproof.scenario.vocabulary import HOST_PLUGIN_ID, Capability

_USED_UNASKED = ("staging", "controller-publish", "list")
"""Nomad uses these with no step that asks for them, so a scenario that switches one off counts on its absence."""

_ABOUT_CSI = re.compile(
    r'(?i:csi)|\bfake\b(?!-host)|(?<!keep_)plugins?\b(?! *=)|"expect_(mounts|tree)"|"rpc":"(?!HostVolume)|mountproof-'
)
NOT_FOR_THE_DRIVER = "not for this driver: "


class NotForTheDriver(Unsupported):
    """No other machine or backend would help, so a qualification does not wait for the case."""

    def __init__(self, reason: str) -> None:
        super().__init__(NOT_FOR_THE_DRIVER + reason)


def _own_words(scenario: Scenario) -> str:
    """The steps and the job files, which may speak of a plugin that no volume of the scenario does."""
    steps = (step.model_dump_json(exclude_defaults=True) for _, _, step in scenario.all_steps())
    return " ".join([*steps, *(job.file.text or "" for job in scenario.jobs.values() if job.file)])


def needs_csi_plugin(scenario: Scenario) -> bool:
    """When in doubt it does, since all that a needless plugin costs is the wait for it."""
    is_set = bool(scenario.csi_volumes or scenario.plugin.model_dump(exclude_defaults=True))
    is_all_there_is = not (scenario.jobs or scenario.volumes)
    is_spoken_of = "plugin" in scenario.tags or bool(_ABOUT_CSI.search(_own_words(scenario)))
    return not scenario.saved_state and (is_set or is_all_there_is or is_spoken_of)


def needs_host_plugin(scenario: Scenario) -> bool:
    return any(each.host == "fake" for each in scenario.volumes.values()) or HOST_PLUGIN_ID in _own_words(scenario)


def is_too_hasty_for_docker(scenario: Scenario) -> bool:
    """A container misses Nomad's first probe, and the second comes 10 s later."""
    return 0 < (scenario.plugin.health_timeout or 0) <= 10


def only_for_the_fake(scenario: Scenario) -> Iterator[str]:
    """Each reason why no real CSI driver can run the scenario, or none with these parameters and secrets."""
    settings = scenario.plugin
    if settings.fake_only:
        yield "it expects answers that only the fake plugin gives"
    for key in ("topology", "volume_context", "volume_limit"):
        if getattr(settings, key):
            yield f"it sets the fake plugin's `{key}`"
    if not settings.read_only_attach:
        yield "it sets the fake plugin's `read_only_attach`"
    if settings.in_docker and is_too_hasty_for_docker(scenario):
        yield "its `health_timeout` is over before Nomad probes a container for the second time"
    if settings.strict:
        yield STRICT_IS_FOR_THE_FAKE
    if settings.only_layout not in (None, settings.layout):
        yield f"it needs the layout `{settings.layout}`, and the driver has `{settings.only_layout}`"
    if settings.local and scenario.cluster.clients > 1:
        yield "it has several clients, and the driver's volumes are `local`"
    if scenario.block_volumes and "loop" not in settings.devices:
        yield "it has block volumes, and the driver's `devices` has no `loop`"
    for name, volume in scenario.volumes.items():
        if volume.file and (settings.layout == "node-only" or outline(volume.file.contents()).get("external_id")):
            yield premade(name)
    for _, _, step in scenario.all_steps():
        if isinstance(step, expectations.ExpectCalls):
            for key in ("parameters", "secrets"):
                # A query for one key still works, but a query for the whole mapping would see the driver's keys too.
                if getattr(settings, key) and any(re.search(rf"\b{key}\b(?!\.)", q) for q in step.expect_calls.request):
                    yield f"it expects a call's {key} to be its own alone, and the driver has {key} too"
        if (
            settings.secrets
            and isinstance(step, requests.Cli)
            and re.match(r"volume (create|register|snapshot)\b", step.cli)
            and "secret" not in step.cli + step.stdin
        ):
            yield f"`nomad {step.cli}` would go without the driver's secrets"


def premade(volume: str) -> str:
    return f"it registers {short_name(volume)} from a file, which may lead to storage that mountproof did not make"


def _asked_of_the_plugin(scenario: Scenario) -> set[str]:
    settings = scenario.plugin
    chosen = settings.capabilities if set(settings.capabilities) != set(get_args(Capability)) else ()
    return {*settings.needs, *chosen, *(each for _, _, step in scenario.all_steps() for each in step.plugin_needs())}


def needed_capabilities(scenario: Scenario) -> set[str]:
    """What the fake plugin must keep for the scenario's steps to mean anything, and for its bugs to show."""
    bugs = [catalogue_bugs().get(bug.name) for bug in scenario.known_bugs if not bug.sometimes]
    return _asked_of_the_plugin(scenario).union(*(bug.needs for bug in bugs if bug))


def mismatches(scenario: Scenario, abilities: Collection[str]) -> Iterator[str]:
    """Each reason why a CSI driver can't run the scenario. Its abilities are its capabilities and a few finer ones."""
    settings = scenario.plugin
    needed = _asked_of_the_plugin(scenario)
    if scenario.csi_volumes:
        needed |= {"controller", "create"}
    elif settings.layout != "node-only":
        needed.add("controller")
    if lacking := sorted(needed - set(abilities)):
        yield f"it needs {_listed(lacking)}, which the driver lacks"
    allowed = set(settings.capabilities)
    if settings.layout == "node-only" and scenario.csi_volumes:
        allowed.discard("controller-publish")  # No controller would attach the volumes.
    if extra := [each for each in _USED_UNASKED if each in abilities and each not in allowed]:
        yield f"it needs a plugin without {_listed(extra)}, which the driver has"


def expects_staging_mounts(scenario: Scenario) -> bool:
    return any(
        isinstance(step, expectations.ExpectMounts) and "staging" in step.plugin_needs()
        for _, _, step in scenario.all_steps()
    )


def _listed(abilities: list[str]) -> str:
    return f"the capabilit{'y' if len(abilities) == 1 else 'ies'} {', '.join(abilities)}"
