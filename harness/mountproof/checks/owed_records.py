"""At an `expect_records` step, the API and the command line say what the model does."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from mountproof.checks.base import Check, Violation
from mountproof.checks.records import without_empty
from mountproof.history.records import Answered, Inspected, Record, StepBegan
from mountproof.history.state import State
from mountproof.scenario import rules
from mountproof.scenario.fields import without_node
from mountproof.scenario.owed.records import ASKING, Answer, Fields, Records, snapshot_fields
from mountproof.scenario.rules import Rule
from mountproof.scenario.steps.requests import Request
from mountproof.scenario.steps.volumes import VolumeAction
from mountproof.scenario.vocabulary import PLUGIN_ID, PLUGIN_JOBS

_ONLY_LISTED = ("CurrentReaders", "CurrentWriters")
_AS_MADE = ("Name", "PluginID", "ExternalID", "Requested", "Capacity", "Parameters", "Secrets", "HostPath")
"""How the fields begin that stay as a volume was made."""
_CLI = "the command line"
_BYTES = re.compile(r"([\d.]+) (K|M|G|T|P|)i?B")


class OwedRecords(Check):
    def __init__(self) -> None:
        self._seen: Inspected | None = None
        self._lost_track: str | None = None
        """What has changed the cluster in a way that the model does not know."""
        self._gaps: set[str] = set()
        self._answered: dict[tuple[str, str], Fields] = {}
        """By a volume, and by `Volumes` or `Snapshots`, what Nomad last answered when it made one."""

    def note(self, record: Record, state: State) -> None:
        if isinstance(record, StepBegan):
            self._seen = None
            if record.by_hand or (isinstance(state.step, Request) and state.step.changes_cluster):
                self._lost_track = self._lost_track or (f"step {state.number}" if state.step else "a person")
        elif isinstance(record, Answered) and isinstance(step := record.planned.step, VolumeAction):
            for sample in (each for each in record.samples if each.status == 200):
                self._answered.pop((step.volume, "Volumes"), None)
                self._answered |= {(step.volume, kind): made for kind, made in _made(sample.text)}
        elif isinstance(record, Inspected) and self._lost_track:
            cause = f"{self._lost_track} may have changed them"
            self._gaps.add(f"step {state.number} could not hold the records to the model, since {cause}")
        elif isinstance(record, Inspected):
            self._seen = record

    def judged(self, state: State) -> list[Rule]:
        return [rules.RECORD_WRONG] if self._seen else []

    def gaps(self, state: State) -> list[str]:
        return sorted(self._gaps)

    def violations(self, state: State) -> Iterator[Violation]:
        if not (seen := self._seen):
            return
        owed = owed_at(state)
        for rpc in set(seen.lists) - {each.rpc for each in _answers(state)}:
            yield Violation(rules.RECORD_WRONG, PLUGIN_ID, f"the API was asked, and got no {rpc} done", instance=rpc)
        for subject, fields in owed.items():
            own = {key: value for key, value in fields.items() if key not in _ONLY_LISTED}
            yield from _compared("the API", subject, own, seen.whole.get(subject))
            printed = (seen.printed or {}).get(subject) or None
            # A list and a status have only some of the fields.
            if subject == PLUGIN_ID or without_node(subject) in state.scenario.volumes:
                yield from _compared("the API's list", subject, fields, seen.listed.get(subject), may_lack=True)
                if seen.printed is not None:
                    yield from _compared(_CLI, subject, _as_printed(fields, printed or {}), printed, may_lack=True)
            elif seen.printed is not None and ASKING in subject:
                yield from _compared(_CLI, subject, fields, printed)
        for (volume, kind), made in self._answered.items():
            if kind == "Snapshots":
                asked = (each for each in _answers(state) if each.rpc == "CreateSnapshot")
                taken = next(
                    (each for each in asked if state.now.volume_named(each.request["source_volume_id"]) == volume), None
                )
                fields = snapshot_fields(taken.response["snapshot"]) if taken else {}
            else:
                fields = next((each for name, each in owed.items() if without_node(name) == volume), {})
                fields = {key: value for key, value in fields.items() if key.startswith(_AS_MADE)}
            yield from _compared("the answer to its step", volume, fields, made)
        for subject, call, fields in Records(state.scenario, state.intent, _answers(state)).host_calls():
            yield from _compared(f"the call to {call.rpc}", subject, fields, call.request)
        for subject in seen.listed.keys() - owed.keys():
            if "/" in subject:
                message = f"the API's list has {subject}, which no step made or left"
                yield Violation(rules.RECORD_WRONG, without_node(subject), message, instance="exists")


def owed_at(state: State) -> dict[str, Fields]:
    model = Records(state.scenario, state.intent, _answers(state))
    instances = [
        (each.node, kind) for kind, job in PLUGIN_JOBS.items() for each in state.now.allocs_of(job) if each.wanted
    ]
    return dict([*model.volumes(), *model.requests(), *model.plugin(instances), *model.storage()])


def _made(answer: str) -> Iterator[tuple[str, Fields]]:
    with suppress(ValueError, AttributeError):  # The command line answers in words.
        data = json.loads(answer)
        made = {"Volumes": data.get("Volumes") or [data.get("Volume")], "Snapshots": data.get("Snapshots") or [None]}
        yield from ((kind, each[0]) for kind, each in made.items() if each[0])


def _answers(state: State) -> list[Answer]:
    """The plugin's lists count only if the current step asked for them."""
    return [
        Answer(call.rpc, *call.served_by, call.request, call.response)
        for call in reversed(state.calls.values())
        if call.code == "OK" and (call.began >= state.began or not call.rpc.startswith("List"))
    ]


def _compared(
    witness: str, subject: str, owed: Fields, found: Mapping[str, Any] | None, *, may_lack: bool = False
) -> Iterator[Violation]:
    about = without_node(subject).partition(ASKING)[0]
    if found is None:
        yield Violation(rules.RECORD_WRONG, about, f"{witness} has nothing of {subject}", instance="exists")
        return
    for key, value in owed.items():
        if (key in found or not may_lack) and (right := without_empty(value)) != without_empty(found.get(key)):
            message = f"{witness} gives {subject} the {key} {json.dumps(found.get(key))}, and not {json.dumps(right)}"
            yield Violation(rules.RECORD_WRONG, about, message, instance=key)


def _as_printed(fields: Fields, printed: Mapping[str, str]) -> Fields:
    def text(value: Any) -> str:
        return json.dumps(value) if isinstance(value, int) else value or "<none>"

    shown = {key: text(value) for key, value in fields.items() if key not in ("MountOptions", "Capacity")}
    if "MountOptions" in fields:
        options = fields["MountOptions"] or {}
        parts = [f"fs_type: {options.get('FSType')}"] * bool(options.get("FSType"))
        shown["MountOptions"] = text(" ".join(parts + ["flags: [REDACTED]"] * bool(options.get("MountFlags"))))
    if size := fields.get("Capacity") or fields.get("CapacityBytes"):
        rounded = _BYTES.fullmatch(printed.get("Capacity", ""))
        is_near = rounded and abs(float(rounded[1]) * 1024 ** " KMGTP".index(rounded[2] or " ") / size - 1) <= 0.05
        shown["Capacity"] = printed["Capacity"] if is_near else f"{size} B"
    return shown
