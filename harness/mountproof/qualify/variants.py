"""The other forms in which a qualification runs a scenario, each under a name of its own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mountproof.qualify.model import NO_RESTART
from mountproof.scenario.load import Loaded
from mountproof.scenario.model import Scenario
from mountproof.scenario.profile import Profile
from mountproof.scenario.setup import ClusterSpec
from mountproof.scenario.steps.nodes import CollectGarbage
from mountproof.scenario.vocabulary import Method


def variant(loaded: Loaded, scenario: Scenario, ending: str) -> Loaded:
    return replace(loaded, scenario=scenario.model_copy(update={"name": f"{scenario.name}+{ending}"}))


def acl_twins(scenarios: Iterable[Loaded]) -> list[Loaded]:
    """Return the catalogue's scenarios that should also run with ACLs.

    The servers release claims and collect garbage with requests to themselves, which ACLs authorize differently.
    """
    return [
        variant(each, each.scenario, "acl")
        for each in scenarios
        if not each.own and not each.scenario.cluster.acl
        if "claims" in each.scenario.tags
        or any(isinstance(step, CollectGarbage) for _, _, step in each.scenario.all_steps())
    ]


def _with_no_bug_due(scenario: Scenario, **update: Any) -> Scenario:
    bugs = tuple(bug.model_copy(update={"sometimes": True}) for bug in scenario.known_bugs)
    return scenario.model_copy(update={"known_bugs": bugs, **update})


def upgraded_by(scenario: Scenario, method: Method) -> Scenario:
    """Another method than its own may well avoid a bug that the scenario knows of."""
    if method == scenario.cluster.upgrade:
        return scenario
    return _with_no_bug_due(scenario, cluster=scenario.cluster.model_copy(update={"upgrade": method}))


def by_the_runbook(scenario: Scenario, method: Method) -> Scenario:
    """A drain gets a further client to move the jobs to, unless the scenario cares where they run."""
    keys: dict[str, Any] = {"runbook": True}
    references = [each for _, _, step in scenario.all_steps() for each in step.references()]
    is_placed = any(job.node for job in scenario.jobs.values()) or any(
        each.kind in ("node", "client") for each in references
    )
    if method == "drain" and not is_placed and not scenario.plugin.local:
        keys |= dict.fromkeys(("clients", "job_clients"), len(scenario.cluster.clients_for_jobs) + 1)
    return Profile(cluster=ClusterSpec.model_construct(**keys)).over(upgraded_by(scenario, method))


def method_twin(loaded: Loaded) -> Loaded:
    other: Method = "drain" if loaded.scenario.cluster.upgrade == "in-place" else "in-place"
    return variant(loaded, by_the_runbook(loaded.scenario, other), other)


def without_restarts(loaded: Loaded) -> Loaded:
    """The steps of an upgrade scenario with no upgrade between them, which show what its jobs meet on any day."""
    steps = tuple(step for _, _, step in loaded.scenario.all_steps())
    return variant(loaded, _with_no_bug_due(loaded.scenario, steps=steps, mixed=None, upgraded=None), NO_RESTART)
