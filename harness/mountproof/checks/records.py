"""What the API says of a volume or of the plugin stays the same, but for what the steps change."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from mountproof.checks.base import Check, Violation
from mountproof.history.records import Answered, Record, RecordSeen, StepBegan
from mountproof.history.state import State
from mountproof.plan.model import PlannedStep
from mountproof.scenario import rules
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.base import Expectation, Step
from mountproof.scenario.steps.nodes import NodeAction
from mountproof.scenario.steps.server_state import RestoreSnapshot, SaveSnapshot
from mountproof.scenario.steps.volumes import VolumeAction
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS, role_of

_Fields = Mapping[str, Any]
_Earlier = dict[str, dict[tuple[str, ...], _Fields]]
"""By volume, and then by the claims that it had, the record that it was first seen with."""


class Records(Check):
    """A volume's modes follow its claims, so its record is compared only with one that had the same claims."""

    def __init__(self) -> None:
        self._now: dict[str | None, _Fields] = {}
        self._earlier: _Earlier = {}
        self._saved: dict[str, _Earlier] = {}
        self._unanswered: dict[int | None, Step] = {}
        self._by_hand = False
        self._plugin: _Fields | None = None
        """The plugin's record from before the current run of steps on servers."""
        self._is_at_rest = True
        self._since = "since its last claim ended"
        self._judged: set[Rule] = set()

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, RecordSeen):
            self._now.pop(record.volume, None)
            self._now |= {record.volume: record.fields} if record.fields else {}
        elif isinstance(record, StepBegan):
            if self._by_hand or record.by_hand:
                self._earlier, self._plugin = {}, None
            self._by_hand = record.by_hand
            if record.planned:
                self._begin(record.planned, state)
        elif isinstance(record, Answered):
            step = self._unanswered.pop(record.planned.number, None)
            # A step on a volume that is refused must change nothing. A free request may be carried out in part.
            was_refused = isinstance(step, VolumeAction) and all(each.status != 200 for each in record.samples)
            if step and not was_refused:
                self._earlier = {name: each for name, each in self._earlier.items() if not step.may_change(name)}
            if step and step.repeats_until_met and record.planned.number == state.number:
                self._unanswered[state.number] = step

    def _begin(self, planned: PlannedStep, state: State) -> None:
        step = planned.step
        for number in [number for number, each in self._unanswered.items() if each.repeats_until_met]:
            del self._unanswered[number]
        if any(map(step.may_change, [*self._earlier, *state.scenario.volumes, ""])):
            self._unanswered[planned.number] = step
        if isinstance(step, SaveSnapshot):
            self._saved[step.value] = {name: dict(each) for name, each in self._earlier.items()}
        elif step.rewinds_servers:
            saved = self._saved.get(step.value, {}) if isinstance(step, RestoreSnapshot) else {}
            self._earlier = {name: dict(each) for name, each in saved.items()}
            self._since = f"since `{step.describe()}`"
        if isinstance(step, NodeAction) and role_of(step.node) == "server":
            self._since = f"since `{state.plan.describe(planned)}`"
            self._plugin = self._plugin or (self._now.get(None) if self._is_at_rest and _has_reported(state) else None)
            self._judged |= {rules.RECORD_CHANGED} if self._earlier else set()
        elif not isinstance(step, Expectation):
            self._plugin = None
        # Whatever is still happening to a client may yet change the plugin's record.
        clients = state.scenario.cluster.names("client")
        is_disturbed = state.intent.faults or state.has_free_requests or not all(map(state.intent.reachable, clients))
        self._is_at_rest = (self._is_at_rest if isinstance(step, Expectation) else step.waits) and not is_disturbed

    def violations(self, state: State) -> Iterator[Violation]:
        if not state.intent.has_quorum(state.scenario) or self._by_hand:
            return
        for name in dict.fromkeys([*self._earlier, *filter(None, self._now)]):
            if not any(step.may_change(name) for step in self._unanswered.values()):
                yield from self._of_volume(name, state)
        if self._plugin:
            self._judged.add(rules.PLUGIN_RECORD_CHANGED)
            if change := _change(self._plugin, self._now.get(None)):
                yield Violation(rules.PLUGIN_RECORD_CHANGED, PLUGIN_ID, f"the plugin {change} {self._since}")

    def judged(self, state: State) -> set[Rule]:
        return self._judged | ({rules.RECORD_CHANGED} if self._earlier and state.has_released else set())

    def _of_volume(self, name: str, state: State) -> Iterator[Violation]:
        fields, volume = self._now.get(name), state.now.nomad.volumes.get(name)
        claims, earlier = volume.claims if volume else (), self._earlier.setdefault(name, {})
        if fields and claims not in earlier:
            earlier[claims] = fields
        elif change := _change(earlier.get(claims, {}), fields):
            since = self._since if fields or self._since.startswith("since `") else "and no step removed it"
            yield Violation(rules.RECORD_CHANGED, name, f"{name} {change} {since}")


def _has_reported(state: State) -> bool:
    """Whether the servers have heard of every instance of the plugin. A client that was cut off may yet tell of one."""
    view = state.now.nomad
    known = {each.alloc for each in (*view.node_plugins.values(), *view.controllers.values())}
    return all(each.id in known for each in view.allocs if each.job in PLUGIN_JOBS.values() and each.wanted)


def _change(before: _Fields, after: _Fields | None) -> str | None:
    if after is None:
        return "is gone from the API"
    changes = [f"{path} was {json.dumps(old)} and is {json.dumps(new)}" for path, old, new in _unequal(before, after)]
    return f"reads differently ({'; '.join(changes[:3])})" if changes else None


def _unequal(before: _Fields, after: _Fields, above: str = "") -> Iterator[tuple[str, Any, Any]]:
    """A new release may add fields, and Nomad writes an empty field in several ways. Neither is a change."""
    for key, old in before.items():
        new = after.get(key)
        if old == new:
            continue
        if isinstance(old, dict) and old:
            yield from _unequal(old, new if isinstance(new, dict) else {}, f"{above}{key}.")
        elif without_empty(old) != without_empty(new):
            yield above + key, old, new


def without_empty(value: Any) -> Any:
    if isinstance(value, dict):
        value = {key: kept for key, each in value.items() if (kept := without_empty(each))}
    elif isinstance(value, list | tuple):
        value = [kept for each in value if (kept := without_empty(each))]
    return value or None
