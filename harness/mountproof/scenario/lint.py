"""What is wrong with a scenario beyond its shape: names that are not defined, and steps out of order."""

import shlex
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from mountproof.scenario.document import Keys
from mountproof.scenario.fields import Numeral, short_name, split_name, suggest
from mountproof.scenario.model import Scenario
from mountproof.scenario.state import Intent
from mountproof.scenario.steps.base import Kind, Step
from mountproof.scenario.steps.expectations import ExpectCalls
from mountproof.scenario.steps.jobs import MAX_COUNT, Scale
from mountproof.scenario.steps.plugin import Fault, Heal, Release
from mountproof.scenario.steps.requests import Api, Cli
from mountproof.scenario.vocabulary import NAMING_NO_VOLUME

Problems = Iterator[tuple[Keys, str]]

_MOST = 50
"""Each problem costs a search for the near word, so a huge wrong file is not gone through to its end."""


def lint(scenario: Scenario) -> list[tuple[Keys, str]]:
    """Each problem, with the keys that lead to it."""
    problems = list(islice(chain(_definitions(scenario), _step_names(scenario), _known_bugs(scenario)), _MOST))
    return problems or list(islice(chain(_sequence(scenario), _holds(scenario)), _MOST))


def undefined(scenario: Scenario, kind: Kind, name: str) -> str | None:
    if kind in ("node", "client"):
        nodes = scenario.cluster.nodes if kind == "node" else scenario.cluster.names("client")
        return None if name in nodes else f"the cluster has no {kind} `{name}`; it has {', '.join(nodes)}"
    known = scenario.jobs.keys() if kind == "job" else scenario.volumes.keys()
    if name in known:
        return None
    hint = suggest(short_name(name), map(short_name, known))
    return f"the {kind} `{short_name(name)}` is not defined under `{kind}s`; {hint}"


def _definitions(scenario: Scenario) -> Problems:
    for name, job in scenario.jobs.items():
        if "[" in name or split_name(name)[1].startswith("mountproof-"):
            yield ("jobs", name), f"a job's ID can't have `[` or start with `mountproof-`, as `{name}` does"
        if job.node and (message := undefined(scenario, "client", job.node)):
            yield ("jobs", name, "node"), message
        yield from ((("jobs", name, "volumes"), message) for message in _job_volumes(scenario, name, job.count))
    for node in scenario.plugin.topology:
        if message := undefined(scenario, "client", node):
            yield ("plugin", "topology", node), message
    if scenario.plugin.controllers > scenario.cluster.clients:
        yield ("plugin", "controllers"), "each controller needs a client of its own"


def _job_volumes(scenario: Scenario, job: str, count: int) -> Iterator[str]:
    for source in scenario.jobs[job].volumes.values():
        for index in range(count if scenario.jobs[job].per_alloc else 1):
            if message := undefined(scenario, "volume", scenario.volume_of(job, source, index)):
                yield message
                break


def step_problems(scenario: Scenario, step: Step) -> Problems:
    """What is wrong with one step, wherever it stands."""
    for reference in step.references():
        if message := undefined(scenario, reference.kind, reference.name):
            yield reference.keys, message
    if isinstance(step, Scale) and step.job in scenario.jobs:
        yield from ((("count",), message) for message in _job_volumes(scenario, step.job, step.count))
    if isinstance(step, Api | Cli):
        yield from _request(scenario, step)
    if isinstance(step, Api):
        yield from _versions_as_numbers(("body",), step.body)
        yield from _versions_as_numbers(("expect", "json"), step.expect.json_)
    if isinstance(step, Fault | ExpectCalls) and step.value.volume and step.value.rpc in NAMING_NO_VOLUME:
        yield (step.key, "volume"), f"volume: {step.value.rpc} names no volume, so no call would match"
    if isinstance(step, ExpectCalls):
        yield from _versions_as_numbers((step.key, "request"), step.expect_calls.request)
        if step.expect_calls.count is not None and step.expect_calls.at_least > 1:
            yield (step.key, "at_least"), "`at_least` can't go with `count`, which is exact"
    if isinstance(step, Cli) and step.version not in (None, "old", "new") and str(step.version).count(".") < 2:
        yield ("version",), f"version: `{step.version}` is not a whole version; a release has three numbers"


def _versions_as_numbers(keys: Keys, value: Any) -> Problems:
    """In free-form JSON nothing says whether `1.10` is a number or a version."""
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _versions_as_numbers((*keys, key), each)
    elif isinstance(value, Numeral) and value.text.endswith("0") and not value.text.endswith(".0"):
        yield keys, f"`{value.text}` would be the number {float(value)}; write that, or put it in quotes"


def _step_names(scenario: Scenario) -> Problems:
    ids: set[str] = set()
    for phase, index, step in scenario.all_steps():
        yield from (((phase, index, *keys), message) for keys, message in step_problems(scenario, step))
        if step.id in ids:
            yield (phase, index, "id"), f"another step has the id `{step.id}`"
        if step.id:
            ids.add(step.id)


def _request(scenario: Scenario, step: Api | Cli) -> Problems:
    for key, value in step.model_dump(include={"api", "cli", "body", "stdin", "expect"}).items():
        try:
            if "{{" in str(value):
                from mountproof.scenario.templates import fill

                value = fill(value, _example_context(scenario))
            if key == "cli" and shlex.split(value)[:1] in ([], ["nomad"]):
                yield (key,), "cli: give the arguments that follow `nomad`, as in `node status`"
        except ValueError as error:
            yield (key,), f"{key}: {error}"


def _example_context(scenario: Scenario) -> dict[str, Any]:
    """The shape of what `mountproof.runner.actions.requests` offers to templates."""
    alloc = {"id": "x", "node": "x"}
    volumes = {
        name: {"external_id": "x", "secrets": dict.fromkeys(volume.secrets, "x")}
        for name, volume in scenario.volumes.items()
    }
    return {
        "nodes": {node: {"id": "x", "address": "x"} for node in scenario.cluster.nodes},
        "allocs": by_either_name({job: [alloc] * MAX_COUNT for job in scenario.jobs}),
        "volumes": by_either_name(volumes),
        "snapshots": by_either_name({name: {"id": "x"} for name in scenario.volumes}),
    }


def by_either_name(values: dict[str, Any]) -> dict[str, Any]:
    return values | {short_name(name): value for name, value in values.items()}


def _known_bugs(scenario: Scenario) -> Problems:
    ids = [step.id for _, _, step in scenario.all_steps() if step.id]
    for index, bug in enumerate(scenario.known_bugs):
        if bug.at and bug.at not in ids:
            yield ("known_bugs", index, "at"), f"no step has the id `{bug.at}`; {suggest(bug.at, ids)}"


def _sequence(scenario: Scenario) -> Problems:
    """Which conditional steps run depends on the versions, so what follows them is left for the planner to judge."""
    intent = Intent.initial(scenario)
    unsure: set[str] = set()
    for phase, index, step in scenario.all_steps():
        touched = {reference.name for reference in step.references()} or {str(step.value)}
        conditional = step.when or step.unless
        if not touched & unsure and not (conditional and unsure) and (message := intent.objection(step, scenario)):
            yield (phase, index), f"{step.key}: {message}"
        if conditional and not step.key.startswith("expect_"):
            unsure |= touched
        intent.take(step, scenario)


def _holds(scenario: Scenario) -> Problems:
    steps = list(scenario.all_steps())
    for position, (phase, index, step) in enumerate(steps):
        if not isinstance(step, Fault) or not step.fault.hold:
            continue
        opens = [
            (later.when, later.unless)
            for _, _, later in steps[position + 1 :]
            if (isinstance(later, Release) and later.release == step.fault.hold)
            or (isinstance(later, Heal) and later.heal == "all")
        ]
        either_way = any(when and not unless and (None, when) in opens for when, unless in opens)
        if not either_way and (None, None) not in opens and (step.when, step.unless) not in opens:
            yield (phase, index, "fault", "hold"), f"the hold is never released; add `release: {step.fault.hold}`"
