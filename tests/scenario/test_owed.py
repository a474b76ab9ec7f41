import pytest

from mountproof.scenario.intent import Intent
from mountproof.scenario.owed import calls, placement, refusals
from tests.histories import scenario

JOBS = "jobs: {a: {volumes: [one]}, b: {volumes: [two]}, reader: {volumes: [one], read_only: true}}"


def after(*parts):
    made = scenario(JOBS, *parts)
    intent = Intent.initial(made)
    for step in made.steps:
        step.apply(intent, made)
    return intent, made


@pytest.mark.parametrize(
    ("text", "job", "words"),
    [
        ("volumes: {one: , two: }", "b", None),
        ("volumes: {one: , two: }", "reader", "no claim left"),
        ("volumes: {one: {access: multi-node-single-writer}, two: }", "reader", None),
        ("volumes: {one: , two: {later: true}}", "b", "does not exist"),
        ("volumes: {one: , two: }\nplugin: {volume_limit: 1}", "b", "no more volumes"),
        ("volumes: {one: , two: }\nplugin: {volume_limit: 2}", "b", None),
        ("volumes: {one: , two: {topology: {zone: w}}}\nplugin: {topology: {client-1: {zone: e}}}", "b", "topology"),
        ("volumes: {one: , two: {topology: {zone: e}}}\nplugin: {topology: {client-1: {zone: e, r: x}}}", "b", None),
    ],
)
def test_a_job_must_be_placed_unless_something_is_in_its_way(text, job, words):
    obstacle = placement.why_unplaceable(f"default/{job}", 1, *after(text, "steps: [run: a]"))
    assert words in obstacle if words else obstacle is None


@pytest.mark.parametrize(
    ("text", "asked", "is_refused"),
    [
        ("steps: [run: a]", "delete", True),
        ("steps: [run: a, stop: a]", "delete", False),
        ("steps: [run: a]", "expand", False),
        ("steps: [run: a]\nplugin: {layout: node-only}", "snapshot", True),
        ("steps: [{redeploy_plugin: all, without: expand}]\nplugin: {fake_only: true}", "expand", True),
        ("steps: [{redeploy_plugin: all, without: expand}]\nplugin: {fake_only: true}", "snapshot", False),
    ],
)
def test_a_request_is_refused_for_a_volume_in_use_or_a_capability_that_is_not_there(text, asked, is_refused):
    assert bool(refusals.why_refused(asked, "default/one", *after("volumes: {one: , two: }", text))) == is_refused


def test_the_claims_are_not_known_once_a_blocked_job_may_have_woken():
    steps = "steps: [run: a, {run: reader, expect: blocked}%s]"
    assert placement.are_claims_known(*after("volumes: {one: , two: }", steps % ""))
    assert not placement.are_claims_known(*after("volumes: {one: , two: }", steps % ", stop: a"))


def test_only_the_first_user_on_a_client_is_sure_to_stage_and_only_a_controller_attaches():
    plugin = after("volumes: {one: , two: }\nplugin: {layout: node-only}\nsteps: [run: a]")[1].plugin
    assert calls.certain_calls(plugin, is_start=True, is_alone=True) == ["NodeStageVolume", "NodePublishVolume"]
    assert calls.certain_calls(plugin, is_start=False, is_alone=False) == ["NodeUnpublishVolume"]


def test_a_job_is_invalid_for_each_rule_that_its_request_breaks():
    valid = refusals.Asked("csi", "single-node-writer", "file-system", False, False, False, False, "service", 1, 0)
    assert refusals.why_invalid(valid) == set()
    assert refusals.why_invalid(valid._replace(allocations=2)) == {"the mode admits fewer allocations"}
    assert refusals.why_invalid(valid._replace(allocations=2, per_alloc=True)) == set()
    assert len(refusals.why_invalid(valid._replace(allocations=2, attachment=""))) == 2
