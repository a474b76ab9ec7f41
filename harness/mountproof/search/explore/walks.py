"""Generates walks: long scenarios that a faultless Nomad would pass. They depend on the seed and on nothing else.

A walk ends at the first damage, so each has only a few kinds of move, and a bug that is easy to meet can't hide the
others. Among its moves, it prefers those that the walks so far have made least often after a like move and in a
like situation.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from itertools import count
from random import Random
from typing import Any

from pydantic import TypeAdapter

from mountproof.scenario.fields import split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import FORMAT, Scenario
from mountproof.scenario.steps import AnyStep
from mountproof.scenario.steps.base import Step
from mountproof.search.explore.moves import THEMES, Move, WalkState, run_or_stop, upgrade
from mountproof.search.explore.setups import FEATURES, random_setup

LENGTH = 30
"""Steps, before those that wind the walk up."""
_RUN_OR_STOP_SHARE = 0.5
"""The share of moves that only run or stop a job. They are cheap, and are what brings earlier damage to light."""

Source = Callable[[WalkState], Iterator[Move]]


def walks(seed: int, *, same_build: bool) -> Iterator[dict[str, Any]]:
    """The data of scenario after scenario, without end."""
    random = Random(seed)
    made = Counter[Hashable]()
    features, themes = _shuffled_cycle(FEATURES, random), _shuffled_cycle(list(THEMES), random)
    for number in count(1):
        data = random_setup({next(features), next(features)}, random)
        chosen = sorted({next(themes), next(themes)})
        scenario = Scenario.model_validate(data)
        walk = WalkState(scenario, Intent.initial(scenario), same_build, scenario.cluster.nodes)
        steps = _walk(walk, [THEMES[name] for name in chosen], made, random)
        description = f"Walk {number} of seed {seed}, with {' and '.join(chosen)}."
        yield {"format": FORMAT, "description": description, **data, "steps": steps}


def _shuffled_cycle(items: Sequence[str], random: Random) -> Iterator[str]:
    """Each is dealt once before any is dealt again."""
    while True:
        yield from random.sample(items, len(items))


def _walk(walk: WalkState, themes: list[Source], made: Counter[Hashable], random: Random) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    while len(steps) < LENGTH:
        plain = walk.last not in ("run", "stop") or len(walk.intent.jobs) < 2 or random.random() < _RUN_OR_STOP_SHARE
        events = [*themes, upgrade]
        move = _choose(walk, [run_or_stop] if plain else events, made, random) or _choose(
            walk, [*events, run_or_stop], made, random
        )
        assert move, "a job can always be stopped, or run, or its client undrained"
        steps += _make(walk, move)
    for move in list(upgrade(walk)):
        steps += _make(walk, move)
    return steps + [step for move in run_or_stop(walk) if move.kind == "stop" for step in move.steps]


def _choose(walk: WalkState, sources: Iterable[Source], made: Counter[Hashable], random: Random) -> Move | None:
    options: dict[Hashable, list[Move]] = defaultdict(list)
    for move in (move for source in sources for move in source(walk)):
        options[_key(walk, move)].append(move)
    while options:
        (key,) = random.choices(
            list(options), [_interest(walk, moves[0]) * _novelty(made[key]) for key, moves in options.items()]
        )
        moves = options.pop(key)
        if sound := next((move for move in random.sample(moves, len(moves)) if _is_valid(walk, move)), None):
            made[key] += 1
            return sound
    return None


def _situations(walk: WalkState, move: Move) -> list[tuple[bool, bool, bool, str, str]]:
    jobs = [move.job] if move.job else [job for node in move.clients for job in walk.running_on(node)]
    return [_of_job(walk, job) for job in jobs]


def _key(walk: WalkState, move: Move) -> Hashable:
    """All that makes a difference to a move, with no names."""
    return walk.last, move.kind, max(_situations(walk, move), default=None)


def _of_job(walk: WalkState, job: str) -> tuple[bool, bool, bool, str, str]:
    beside = [other for other in walk.sharing(job) if walk.node(other) == walk.node(job)]
    ids = {split_name(name)[1] for name in walk.volumes(job)}
    theirs = {name for other in walk.running_on(walk.node(job)) for name in walk.volumes(other)} - walk.volumes(job)
    return (
        bool(beside),
        any(split_name(name)[1] in ids for name in theirs),
        len(walk.sharing(job)) > len(beside),
        max(walk.lived_through.get(each, "") for each in (job, *beside)),
        min(walk.scenario.volumes[name].access for name in walk.volumes(job)),
    )


def _novelty(times: int) -> float:
    """It never falls to nothing, since the way to an untried move leads through well-tried ones."""
    return 1 + 30 / 8.0**times


def _interest(walk: WalkState, move: Move) -> float:
    """Bugs are where things meet: a move counts for more with each thing that it has to get right."""
    return 3.0 ** max((sum(map(bool, situation[:4])) for situation in _situations(walk, move)), default=0)


@cache
def _adapter() -> TypeAdapter[Step]:
    return TypeAdapter(AnyStep)


def _is_valid(walk: WalkState, move: Move) -> bool:
    intent = Intent(**{name: copy(each) for name, each in vars(walk.intent).items()})
    for step in map(_adapter().validate_python, move.steps):
        if intent.why_impossible(step, walk.scenario) or step.why_it_may_fail(intent, walk.scenario):
            return False
        intent.take(step, walk.scenario)
    return True


def _make(walk: WalkState, move: Move) -> Sequence[dict[str, Any]]:
    for step in map(_adapter().validate_python, move.steps):
        walk.intent.take(step, walk.scenario)
        if move.kind.startswith("upgrade"):
            walk.not_upgraded.remove(step.value)
    walk.last = move.kind
    walk.lived_through |= {job: move.kind for node in move.clients for job in walk.running_on(node)}
    walk.lived_through = {job: kind for job, kind in walk.lived_through.items() if job in walk.intent.jobs}
    return move.steps
