"""Reads what Nomad did in a saved case, in words that are the same in every run of one build."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from mountproof.errors import BadInput
from mountproof.history import api_records
from mountproof.history.log_lines import error_message, is_about_storage
from mountproof.history.state import State
from mountproof.results.case import CaseResult
from mountproof.results.saved import judge_case
from mountproof.results.stored import read_json
from mountproof.scenario import csi_layout
from mountproof.scenario.steps.base import Expectation
from mountproof.scenario.steps.nodes import Lose
from mountproof.scenario.vocabulary import HEALTH_CALLS, role_of

Kind = Literal["call", "volume", "plugin"]

_PERIODIC_CALLS = HEALTH_CALLS | {"NodeGetVolumeStats"}
_VARIES = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<ID>",
    r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)": "<time>",
    r"\bclient-\d+\b": "<client>",  # The scheduler may choose any.
}
_COUNTER_OR_CLOCK = re.compile(r"(Index|Time)$")


class Thing(NamedTuple):
    """One kind of call about one volume, or one of the API's records."""

    kind: Kind
    name: str
    volume: str = ""


@dataclass
class Behaviour:
    """What one build did in one case. With `--repeat`, it is what any of the runs did."""

    runs: int = 0
    scenario: str = ""
    """The scenario as JSON, without what has no effect on the cluster."""
    actions: tuple[str, ...] = ()
    """The steps that were taken, without the expectations."""
    samples: dict[Thing, list[dict[str, set[str]]]] = field(default_factory=lambda: defaultdict(list))
    """For each time that the thing was seen, the values of its fields as JSON. A list gives its field several."""
    leftovers: set[frozenset[str]] = field(default_factory=set)
    """For each run, the top folders under which a folder with no mount was left."""
    errors: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    """For each error, in how many runs an agent logged it."""
    storage_errors: set[str] = field(default_factory=set)
    broken_rules: set[str] = field(default_factory=set)
    """The rules that were broken, apart from those that a known bug breaks only sometimes."""
    is_racy: bool = False
    """Whether the scenario lists a bug that shows only sometimes, so that two runs may make different calls."""

    @property
    def rpcs(self) -> set[str]:
        return {thing.name for thing in self.samples if thing.kind == "call"}

    def add(self, root: Path, case: CaseResult) -> None:
        folder = root / case.dir
        state = judge_case(folder).state
        scenario = state.case.plan.scenario
        self.runs += 1
        self.scenario = scenario.model_dump_json(include={"cluster", "plugin", "volumes", "jobs"})
        taken = [each.step for each in state.plan.steps[: state.number] if not isinstance(each.step, Expectation)]
        self.actions = tuple(step.describe() for step in taken)
        sometimes = {bug.name for bug in scenario.known_bugs if bug.sometimes}
        self.is_racy = bool(sometimes)
        self.broken_rules |= {each.full_rule for each in case.findings if each.explained_by not in sometimes}
        names = _stable_names(state)
        lost_a_node = any(isinstance(step, Lose) for step in taken)
        for thing, data in (*_calls(state), *_records(folder)):
            sample: dict[str, set[str]] = defaultdict(set)
            for key, value in _fields(data):
                # Whether Nomad still expects the plugin's lost instance depends on when it last counted.
                if not (lost_a_node and key.endswith("Expected")):
                    sample[_steady(key, names)].add(_steady(json.dumps(value, ensure_ascii=False), names))
            self.samples[thing].append(sample)
        self.leftovers.add(frozenset(_tops_with_leftovers(state)))
        errors = list(_errors(folder, names))
        self.storage_errors |= {error for error, line in errors if is_about_storage(line)}
        for error in dict(errors):
            self.errors[error] += 1


def _stable_names(state: State) -> dict[str, str]:
    """The storage chooses these IDs, and with the user's own driver so does the harness, anew for each case."""
    names = dict.fromkeys(state.now.external_ids.values(), "<external ID>")
    return dict(sorted(names.items(), key=lambda pair: -len(pair[0])))


def _steady(text: str, names: Mapping[str, str]) -> str:
    for name, placeholder in names.items():
        text = text.replace(name, placeholder) if name else text
    for pattern, placeholder in _VARIES.items():
        text = re.sub(pattern, placeholder, text)
    return text


def _fields(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Nomad and gRPC write an empty field as null, as nothing or as an empty list, so all of those count as absent."""
    if isinstance(value, dict):
        for key, each in value.items():
            if not _COUNTER_OR_CLOCK.search(key):
                yield from _fields(each, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for each in value:
            yield from _fields(each, path)
    elif value not in (None, ""):
        yield path, csi_layout.below_plugin_folder(value) if path.endswith("_path") else value


def _calls(state: State) -> Iterator[tuple[Thing, Mapping[str, Any]]]:
    for call in state.calls.values():
        if call.rpc not in _PERIODIC_CALLS:
            known = call.volume in state.now.external_ids.values()
            yield Thing("call", call.rpc, state.now.volume_named(call.volume) if known else ""), dict(call.request)


def _records(folder: Path) -> Iterator[tuple[Thing, Mapping[str, Any]]]:
    """A case that ended early, or that an earlier release of mountproof saved, has no records."""
    path = folder / api_records.NAME
    if not path.is_file():
        return
    try:
        records = read_json(path, api_records.ApiRecords, newest=api_records.FORMAT)
    except ValidationError as error:
        raise BadInput(f"{path}: these are not the API's records: {error.errors()[0]['msg']}") from None
    for name, record in records.volumes.items():
        # Each claim holds its whole allocation, which says nothing about storage.
        claims = {key: len(record.get(key) or ()) for key in ("ReadAllocs", "WriteAllocs")}
        yield Thing("volume", "a volume's record", name), record | claims
    if records.plugin:
        yield Thing("plugin", "the plugin's record"), records.plugin


def _tops_with_leftovers(state: State) -> Iterator[str]:
    for host in state.now.hosts.values():
        mounts = [f"{mount.path}/" for mount in host.mounts]
        for folder in host.folders:
            if "/" in folder and not any(mount.startswith(f"{folder}/") for mount in mounts):
                yield folder.partition("/")[0]


def _errors(folder: Path, names: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for path in folder.glob("logs/*.log"):
        if re.fullmatch(r"(server|client)-\d+", path.stem) and path.is_file():
            for line in path.read_text(encoding="utf-8", errors="replace").splitlines():
                if "[ERROR]" in line and (message := error_message(line)):
                    yield f"a {role_of(path.stem)} logs `{_steady(message, names)}`", line
