import os
import subprocess
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from mountproof.plan.matrix import slots
from mountproof.scenario.intent import Intent
from mountproof.scenario.model import Scenario
from mountproof.search.explore.moves import THEMES, WalkState, upgrade
from mountproof.search.explore.setups import random_setup
from mountproof.search.explore.walks import LENGTH, _choose, _key, walks
from mountproof.search.shrink.parts import Original
from tests.search.fake_trials import on


def some(seed, count=6, same_build=False):
    return list(islice(walks(seed, same_build=same_build), count))


def test_a_seed_gives_the_same_walks_in_every_process_and_another_seed_others():
    program = "from tests.search.test_walks import some; print(some(1))"
    ours, others = some(1), some(2)
    for hashes in "12":
        env = os.environ | {"PYTHONHASHSEED": hashes}
        assert subprocess.check_output(
            [sys.executable, "-c", program], env=env, cwd=Path(__file__).parents[2], text=True
        ).strip() == str(ours)
    assert not any(walk["steps"] == other["steps"] for walk in ours for other in others)


@pytest.mark.parametrize("seed", range(5))
def test_a_walk_is_a_long_sound_scenario_that_upgrades_every_node_and_stops_every_job(seed):
    for data in some(seed):
        scenario = Original(data, Path("walk.yaml")).scenario
        (slot,) = slots(scenario, on("1.7.7", "1.9.7"))
        intent = Intent.initial(scenario)
        for planned in slot.plan.steps:
            assert planned.step.why_it_may_fail(intent, scenario) is None
            planned.step.apply(intent, scenario)
        assert len(slot.plan.steps) >= LENGTH
        assert sorted(step.node for step in scenario.steps if step.key == "upgrade") == sorted(scenario.cluster.nodes)
        assert (intent.jobs, intent.faults, intent.killed) == ({}, [], set())


def test_on_one_build_an_upgrade_is_a_restart():
    keys = {key for walk in some(1, same_build=True) for step in walk["steps"] for key in step}
    assert "restart" in keys
    assert "upgrade" not in keys


@pytest.mark.parametrize("seed", range(3))
def test_every_theme_has_its_turn_before_any_has_a_second(seed):
    descriptions = " ".join(walk["description"] for walk in some(seed, (len(THEMES) + 1) // 2))
    assert all(theme in descriptions for theme in THEMES)


def test_a_move_that_has_not_been_made_is_preferred():
    scenario = Scenario.model_validate(random_setup((), Random(1)))
    walk = WalkState(scenario, Intent.initial(scenario), True, scenario.cluster.nodes)
    server, client = upgrade(walk)
    for tried, untried in ((server, client), (client, server)):
        chosen = [_choose(walk, [upgrade], Counter({_key(walk, tried): 2}), Random(seed)) for seed in range(100)]
        assert 85 < chosen.count(untried) < 100
