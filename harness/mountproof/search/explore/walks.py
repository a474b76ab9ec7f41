"""Generates walks, which are long scenarios that a faultless Nomad would pass. They depend only on the seed.

A walk stops at the first finding that damages the cluster. Each walk therefore has only a few kinds of move, so that a
bug which is easy to hit can't hide the others. A walk prefers the moves that have been made least often after the same
kind of move and in the same situation.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from itertools import count
from random import Random
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from mountproof.scenario.fields import split_name
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.scenario.setup import FORMAT
from mountproof.scenario.steps import AnyStep
from mountproof.scenario.steps.base import Step
from mountproof.search.explore.moves import THEMES, Move, WalkState, run_or_stop, upgrade
from mountproof.search.explore.setups import FEATURES, random_setup

LENGTH = 30
"""A walk has at least this many steps before the final ones, which upgrade the remaining nodes and stop the jobs."""
_RUN_OR_STOP_SHARE = 0.5
"""The share of moves that only run or stop a job. These moves are cheap, and they expose earlier damage."""

Source = Callable[[WalkState], Iterator[Move]]


class _Situation(NamedTuple):
    """What could make Nomad treat one job differently from another."""

    shares_a_mount: bool
    """Another job on the same client uses one of this job's volumes."""
    has_a_namesake: bool
    """Another volume on the same client has the same ID as one of this job's, in another namespace."""
    shares_across_nodes: bool
    lived_through: str
    access: str


def walks(seed: int, *, same_build: bool) -> Iterator[dict[str, Any]]:
    """Yield the data of one scenario after another, without end."""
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
    """Yield the items in random order without end, giving every item once before repeating any."""
    while True:
        yield from random.sample(items, len(items))


def _walk(walk: WalkState, themes: list[Source], made: Counter[Hashable], random: Random) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    while len(steps) < LENGTH:
        plain = walk.last not in ("run", "stop") or len(walk.intent.jobs) < 2 or random.random() < _RUN_OR_STOP_SHARE
        events = [*themes, upgrade]
        move = _choose(walk, [run_or_stop] if plain else events, made, random)
        if move is None:
            move = _choose(walk, [*events, run_or_stop], made, random)
        assert move, "a job can always be stopped, or run, or its client undrained"
        steps += _make(walk, move)
    for move in list(upgrade(walk)):
        steps += _make(walk, move)
    return steps + [step for move in run_or_stop(walk) if move.kind == "stop" for step in move.steps]


def _choose(walk: WalkState, sources: Iterable[Source], made: Counter[Hashable], random: Random) -> Move | None:
    """Choose a valid move at random, weighted by how new and how demanding it is. `made` counts the moves so far."""
    options: dict[Hashable, list[Move]] = defaultdict(list)
    for move in (move for source in sources for move in source(walk)):
        options[_key(walk, move)].append(move)
    while options:
        (key,) = random.choices(
            list(options), [_interest(walk, moves[0]) * _novelty(made[key]) for key, moves in options.items()]
        )
        moves = options.pop(key)
        if valid := next((move for move in random.sample(moves, len(moves)) if _is_valid(walk, move)), None):
            made[key] += 1
            return valid
    return None


def _situations(walk: WalkState, move: Move) -> list[_Situation]:
    jobs = [move.job] if move.job else [job for node in move.clients for job in walk.running_on(node)]
    return [_situation_of(walk, job) for job in jobs]


def _key(walk: WalkState, move: Move) -> Hashable:
    """Describe the move without the names of jobs and nodes, so that equivalent moves get the same key."""
    return walk.last, move.kind, max(_situations(walk, move), default=None)


def _situation_of(walk: WalkState, job: str) -> _Situation:
    beside = [other for other in walk.sharing(job) if walk.node(other) == walk.node(job)]
    ids = {split_name(name)[1] for name in walk.volumes(job)}
    theirs = {name for other in walk.running_on(walk.node(job)) for name in walk.volumes(other)} - walk.volumes(job)
    return _Situation(
        shares_a_mount=bool(beside),
        has_a_namesake=any(split_name(name)[1] in ids for name in theirs),
        shares_across_nodes=len(walk.sharing(job)) > len(beside),
        lived_through=max(walk.lived_through.get(each, "") for each in (job, *beside)),
        access=min(walk.scenario.volumes[name].access for name in walk.volumes(job)),
    )


def _novelty(times: int) -> float:
    """Weigh a move that was made this many times.

    The weight stays above zero, because reaching an untried move takes well-tried ones.
    """
    return 1 + 30 / 8.0**times


def _interest(walk: WalkState, move: Move) -> float:
    """Weigh a move by how many complications Nomad has to get right at once, since bugs hide where those meet."""
    complications = [
        sum([each.shares_a_mount, each.has_a_namesake, each.shares_across_nodes, bool(each.lived_through)])
        for each in _situations(walk, move)
    ]
    return 3.0 ** max(complications, default=0)


@cache
def _adapter() -> TypeAdapter[Step]:
    return TypeAdapter(AnyStep)


def _is_valid(walk: WalkState, move: Move) -> bool:
    intent = Intent(**{name: copy(each) for name, each in vars(walk.intent).items()})
    for step in map(_adapter().validate_python, move.steps):
        if step.why_impossible(intent, walk.scenario) or step.why_it_may_fail(intent, walk.scenario):
            return False
        step.apply(intent, walk.scenario)
    return True


def _make(walk: WalkState, move: Move) -> Sequence[dict[str, Any]]:
    for step in map(_adapter().validate_python, move.steps):
        step.apply(walk.intent, walk.scenario)
    if move.upgrades:
        walk.not_upgraded.remove(move.upgrades)
    walk.last = move.kind
    walk.lived_through |= {job: move.kind for node in move.clients for job in walk.running_on(node)}
    walk.lived_through = {job: kind for job, kind in walk.lived_through.items() if job in walk.intent.jobs}
    return move.steps
