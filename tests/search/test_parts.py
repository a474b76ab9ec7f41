from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.scenario.document import Document
from mountproof.scenario.load import catalogue
from mountproof.search.shrink.parts import CLIENT, Original
from mountproof.search.shrink.removals import removals

BURIED = Path(__file__).parent / "buried.yaml"
WRITERS = """
    known_bugs: {id: x, description: x, checks: claims, at: last}
    volumes: {data: {}}
    jobs: {a: {volumes: [data]}, b: {volumes: [data]}}
    steps: [run: a, stop: a, {run: b, id: last}, expect_allocs: {b: 1}, gc: force]
"""


def original(text, origin=Path("example.yaml")):
    return Original(Document(dedent(text), str(origin)).data, origin)


def steps(variant):
    return [step.describe() for step in variant.steps.values()]


def test_a_step_that_nomad_would_be_right_to_fail_goes_with_the_one_it_needed():
    variant = original(WRITERS).without(frozenset({("steps", 1)}))
    assert steps(variant) == ["run a", "gc force"]
    assert list(variant.data["jobs"]) == ["a"]
    assert "known_bugs" not in variant.data


def test_what_the_author_wrote_against_the_model_stays():
    variant = original(WRITERS.replace("stop: a, ", "")).without(frozenset({("steps", 3)}))
    assert steps(variant) == ["run a", "run b", "expect_allocs b: 1"]


def test_the_clients_that_are_left_are_numbered_from_one():
    text = """
        cluster: {clients: 3}
        plugin: {topology: {client-1: {zone: a}, client-3: {zone: c}}}
        volumes: {data: {access: multi-node-multi-writer}}
        jobs: {a: {volumes: [data], node: client-1}, c: {volumes: [data], node: client-3}}
        steps: [run: a, run: c, restart: client-1, restart: client-3, cli: 'node status {{ nodes["client-3"].id }}']
    """
    variant = original(text).without(frozenset({(CLIENT, "client-1")}))
    assert steps(variant) == ["run c", "restart client-2", 'cli node status {{ nodes["client-2"].id }}']
    assert variant.scenario.jobs["default/c"].node == "client-2"
    assert variant.scenario.plugin.topology == {"client-2": {"zone": "c"}}


def test_a_hold_is_never_left_without_its_release():
    text = "volumes: {data: {}}\nsteps: [fault: {rpc: Probe, hold: gate}, release: gate, gc: force]"
    assert original(text).without(frozenset({("steps", 1)})) is None
    assert steps(original(text).without(frozenset({("steps", 0)}))) == ["gc force"]


def test_a_scenario_that_is_saved_elsewhere_still_finds_its_files(tmp_path):
    origin = Path(__file__).parent.parent / "live/own/own.yaml"
    own = original(origin.read_text(), origin)
    moved = Original(own.moved(own.variant, tmp_path), tmp_path / "own.yaml")
    assert [job.file.text for job in moved.scenario.jobs.values() if job.file] == [
        job.file.text for job in own.scenario.jobs.values() if job.file
    ]


@pytest.mark.parametrize("name", list(catalogue())[::3])
def test_every_cut_of_a_catalogue_scenario_leaves_a_smaller_one_or_none(name):
    each = original(catalogue()[name].read_text(), catalogue()[name])
    for removal in filter(None, removals(each, each.variant)):
        variant = each.without(removal)
        assert variant is None or (variant.dropped >= removal and variant.data != each.variant.data)


@pytest.fixture(scope="module")
def buried():
    each = original(BURIED.read_text())
    return each, sorted({part for removal in removals(each, each.variant) for part in removal}, key=str)


@given(data=st.data())
def test_what_is_left_has_no_step_that_a_faultless_nomad_would_fail(buried, data):
    each, parts = buried
    if variant := each.without(data.draw(st.frozensets(st.sampled_from(parts), max_size=6))):
        again = Original(variant.data, BURIED)
        assert again._original_problems == {}
        assert steps(again.without(frozenset())) == steps(variant)


def test_without_its_hold_a_race_is_taken_in_turn():
    text = """
        volumes: {data: {}}
        jobs: {a: {volumes: [data]}}
        steps: [fault: {rpc: Probe, hold: gate}, {run: a, wait: false}, release: gate, {stop: a, wait: false}]
    """
    assert steps(original(text).without(frozenset({("steps", 0)}))) == ["run a", "stop a (wait: false)"]
