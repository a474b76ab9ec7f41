"""Treats a scenario as a set of removable parts, and works out the valid scenario that remains without some of them."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from mountproof.errors import BadInput
from mountproof.scenario.document import Document, Keys
from mountproof.scenario.dump import scenario_text
from mountproof.scenario.intent import Intent
from mountproof.scenario.lint import step_problems
from mountproof.scenario.load import scenario_from
from mountproof.scenario.model import Phase, Scenario
from mountproof.scenario.own_files import with_files
from mountproof.scenario.steps.base import Step
from mountproof.scenario.steps.plugin import Fault, Heal

Part = Keys
"""The path of keys to the part in the scenario's file.

`UPGRADE` and `(CLIENT, node)` stand for parts that have no key.
"""
Parts = frozenset[Part]
UPGRADE: Part = ("upgrade",)
CLIENT = "client"

PHASES: tuple[Phase, ...] = get_args(Phase)
_OPTIONS = {
    "cluster": ("servers", "acl", "tls", "driver", "upgrade", "config"),
    "plugin": (
        "layout",
        "controllers",
        "start",
        "capabilities",
        "topology",
        "volume_context",
        "volume_limit",
        "read_only_attach",
        "strict",
        "runtime",
    ),
    "volumes": ("access", "attachment", "mount_options", "topology", "parameters", "context"),
    "jobs": ("count", "read_only", "shutdown_delay", "mount_options", "driver", "update", "disconnect"),
    "steps": ("wait", "purge"),
}
_REMOVED_CLIENT = "client-0"


@dataclass(frozen=True)
class Variant:
    """A valid scenario that remains when some parts of the original are dropped."""

    dropped: Parts
    data: Mapping[str, Any]
    scenario: Scenario
    steps: Mapping[Part, Step]
    """The steps of `scenario`, keyed by their places in the original."""


class Original:
    """The scenario that is being shrunk. Variants are made from the file's data, so they keep the author's spelling."""

    def __init__(self, data: Mapping[str, Any], origin: Path) -> None:
        self._data = data
        self._origin = origin
        self.scenario = scenario = self._load(data)
        self.jobs = dict(zip(scenario.jobs, (("jobs", key) for key in data.get("jobs") or ()), strict=True))
        self.volumes = dict(zip(scenario.volumes, (("volumes", key) for key in data.get("volumes") or ()), strict=True))
        self.clients = {node: (CLIENT, node) for node in scenario.cluster.names("client")}
        self.options = frozenset(self._options())
        steps: dict[Part, Step] = {(phase, index): step for phase, index, step in scenario.all_steps()}
        self.variant = Variant(frozenset(), data, scenario, steps)
        self._original_problems = dict(_invalid_steps(scenario, steps, skip=False))

    def without(self, parts: Parts) -> Variant | None:
        """Remove these parts and everything that depends on them. Return None if no valid scenario remains."""
        if parts.issuperset(self.clients.values()):
            return None
        dropped = set(parts) | set(self._dependants(parts))
        try:
            steps = [part for part in self.variant.steps if part not in dropped]
            document = Document(scenario_text(self._pruned(dropped)), str(self._origin))
            draft = with_files(document.validate(Scenario), self._origin.parent).scenario
            drafted = dict(zip(steps, (step for _, _, step in draft.all_steps()), strict=True))
            dropped |= {part for part, _ in _invalid_steps(draft, drafted, self._original_problems)}
            dropped |= set(self._orphaned_waits(dropped))
            left = {part: step for part, step in drafted.items() if part not in dropped}
            named = {each.name for step in left.values() for each in step.references() if each.kind == "job"}
            dropped |= {part for name, part in self.jobs.items() if name not in named}
            ids = {None, *(step.id for step in left.values())}
            dropped |= {("known_bugs", n) for n, bug in enumerate(self.scenario.known_bugs) if bug.at not in ids}
            data = self._pruned(dropped)
            scenario = self._load(data)
        except BadInput:
            return None
        dropped |= {part for part in self.options if part[:2] in dropped}
        return Variant(
            frozenset(dropped), data, scenario, dict(zip(left, (s for _, _, s in scenario.all_steps()), strict=True))
        )

    def moved(self, variant: Variant, folder: Path) -> dict[str, Any]:
        """Return the variant's data for saving in another folder, with its relative paths adjusted to that folder."""
        data, plugin, here = dict(variant.data), variant.scenario.plugin, self._origin.parent

        def move(owner: Any) -> Any:
            if isinstance(owner, dict) and isinstance(owner.get("file"), str) and not Path(owner["file"]).is_absolute():
                return {**owner, "file": os.path.relpath((here / owner["file"]).resolve(), folder.resolve())}
            return owner

        for key in data.keys() & {"volumes", "jobs"}:
            data[key] = {name: move(each) for name, each in (data[key] or {}).items()}
        if plugin.is_own and here.resolve() != folder.resolve():
            jobs = [str((here / each.path).resolve()) for each in plugin.jobs]
            paths = {"command": list(plugin.command), "files": list(plugin.files), "image": plugin.image, "jobs": jobs}
            data["plugin"] = data["plugin"] | {key: value for key, value in paths.items() if value}
        if "cluster" in data and "config" in (data["cluster"] or ()) and here.resolve() != folder.resolve():
            cluster = variant.scenario.cluster.model_dump(
                mode="json", include={"config", "acl", "tls"}, exclude_defaults=True
            )
            data["cluster"] = data["cluster"] | cluster
        return data

    def _load(self, data: Mapping[str, Any]) -> Scenario:
        """Load the data by way of its YAML text, so that the scenario that runs is exactly the one that is saved."""
        return scenario_from(Document(scenario_text(data), str(self._origin)), name=self._origin.stem)

    def _options(self) -> Iterator[Part]:
        for section, keys in _OPTIONS.items():
            for name in PHASES if section == "steps" else (section,):
                value = self._data.get(name) or {}
                owners = {(): value} if name in ("cluster", "plugin") else {(key,): v for key, v in _items(value)}
                for place, owner in owners.items():
                    yield from ((name, *place, key) for key in keys if key in (owner or ()))
        for _, key in self.jobs.values():
            mounts = (self._data["jobs"][key] or {}).get("volumes")
            if isinstance(mounts, list | dict) and len(mounts) > 1:
                yield from (("jobs", key, "volumes", each) for each, _ in _items(mounts))
        if self.scenario.is_upgrade:
            yield UPGRADE

    def _dependants(self, parts: Parts) -> Iterator[Part]:
        """Yield the jobs that run on a removed client, and the uses of a removed volume."""
        gone = {name for name, part in self.volumes.items() if part in parts}
        for name, part in self.jobs.items():
            job = self.scenario.jobs[name]
            lost = [self.scenario.volume_of(name, source) in gone for source in job.volumes.values()]
            if (CLIENT, job.node) in parts or (lost and all(lost)):
                yield part
            elif any(lost):
                mounts = _items(self._data["jobs"][part[1]]["volumes"])
                yield from ((*part, "volumes", key) for (key, _), out in zip(mounts, lost, strict=True) if out)

    def _orphaned_waits(self, dropped: set[Part]) -> Iterator[Part]:
        """Yield the `wait: false` of each step whose held call was removed.

        If it stayed, the step would become a race.
        """
        intent, holds = Intent.initial(self.scenario), {}
        for part, step in self.variant.steps.items():
            step.apply(intent, self.scenario)
            if isinstance(step, Fault) and step.fault.hold:
                holds[step.fault.hold] = part
            if intent.gates and all(holds[gate] in dropped for gate in intent.gates):
                yield from {(*part, "wait")} & self.options

    def _pruned(self, dropped: set[Part]) -> dict[str, Any]:
        kept = [node for node, part in self.clients.items() if part not in dropped]
        names = {node: f"client-{number}" for number, node in enumerate(kept, 1)}
        data = dict(self._data)
        if isinstance(data.get("known_bugs"), dict):
            data["known_bugs"] = [data["known_bugs"]]
        if len(kept) < len(self.clients):
            data["cluster"] = {**data["cluster"], "clients": len(kept)}
            dropped = dropped | {("plugin", "topology", node) for node in self.clients if node not in kept}
            if len(kept) == 1:
                dropped |= {("cluster", "clients"), *((*part, "node") for part in self.jobs.values())}
        data = _copy(data, (), dropped, names if len(kept) < len(self.clients) else None)
        if UPGRADE in dropped:
            data["steps"] = [step for phase in PHASES for step in data.pop(phase, None) or ()]
        return {key: value for key, value in data.items() if value not in ({}, []) or key in PHASES[1:]}


def _items(value: Any) -> list[tuple[Any, Any]]:
    return list(value.items() if isinstance(value, dict) else enumerate(value))


def _copy(value: Any, place: Part, dropped: set[Part], names: Mapping[str, str] | None) -> Any:
    """Copy the data without the dropped parts. `names` renumbers the remaining clients from 1."""
    if isinstance(value, str) and names is not None:
        return re.sub(r"\bclient-\d+\b", lambda node: names.get(node[0], _REMOVED_CLIENT), value)
    if not isinstance(value, dict | list):
        return value
    items = [
        (_copy(key, place, dropped, names), _copy(each, (*place, key), dropped, names))
        for key, each in _items(value)
        if (*place, key) not in dropped
    ]
    return dict(items) if isinstance(value, dict) else [each for _, each in items]


def _invalid_steps(
    scenario: Scenario, steps: Mapping[Part, Step], tolerated: Mapping[Part, str] | None = None, *, skip: bool = True
) -> Iterator[tuple[Part, str]]:
    """Yield each step that can't be taken, or that a faultless Nomad might fail, with the reason.

    `tolerated` has the problems that the original already had. With `skip`, an invalid step has no effect on later
    ones.
    """
    intent = Intent.initial(scenario)
    for part, step in steps.items():
        problem = next((message for _, message in step_problems(scenario, step)), None)
        problem = problem or step.why_impossible(intent, scenario) or step.why_it_may_fail(intent, scenario)
        if isinstance(step, Heal) and not intent.faults and not intent.cut:
            problem = "there is nothing to heal"
        if problem and problem != (tolerated or {}).get(part):
            yield part, problem
            if skip:
                continue
        step.apply(intent, scenario)
