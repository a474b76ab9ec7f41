from dataclasses import replace
from pathlib import Path

import pytest

from mountproof.build import Build
from mountproof.qualify.question import (
    default_origins,
    make_question,
    missing_minors,
    selection_for,
)
from mountproof.qualify.variants import acl_twins
from mountproof.runner.cases import make_cases, target_of
from mountproof.scenario.load import Loaded, find_scenarios
from tests.histories import scenario

AVAILABLE = ["1.7.7", "1.7.8+ent", "1.9.10", "1.9.7", "1.10.0-rc.1", "1.10.5", "1.11.0-beta.1", "1.11.2", "1.11.3"]


@pytest.mark.parametrize(
    ("candidate", "origins", "missing"),
    [
        ("1.11.3", ["1.9.10", "1.10.5", "1.11.2"], []),
        ("1.11.4-dev", ["1.9.10", "1.10.5", "1.11.3"], []),
        ("1.11.0-rc.1", ["1.9.10", "1.10.5"], []),
        ("1.10.0", ["1.9.10"], ["1.8"]),
        ("1.9.7", ["1.7.7"], ["1.8"]),
        ("1.9.7+ent", ["1.7.8+ent"], ["1.8"]),
        ("2.0.0", ["1.10.5", "1.11.3"], []),
        ("2.0.5+fips1403", ["1.10.5", "1.11.3"], []),
        ("1.9.7+ent.fips1403", ["1.7.8+ent"], ["1.8"]),
        ("2.1.0", ["1.11.3"], ["2.0"]),
        ("2.2.0", [], ["2.0", "2.1"]),
        ("1.7.7", [], ["1.5", "1.6"]),
    ],
)
def test_default_origins(candidate, origins, missing):
    assert default_origins(candidate, AVAILABLE) == origins
    assert missing_minors(candidate, origins) == missing


def test_a_minor_that_cannot_be_had_is_not_replaced_by_an_older_one():
    origins = default_origins("2.0.5", ["1.7.7", "1.9.7", "1.11.3"])
    assert (origins, missing_minors("2.0.5", origins)) == (["1.11.3"], ["1.10"])


def question(new, old, *parts):
    builds = {each.spec: each for each in (new, *old)}
    selection = selection_for(target_of(new), [target_of(each) for each in old])
    cases = make_cases([Loaded(scenario(*parts), "example")], selection, builds.get)
    return make_question(new, old, [(each.dir, each.plan, each.builds) for each in cases])


def build(version, letter, spec=None):
    return Build(version, letter * 64, "path" if spec else "conda-forge", spec or version, Path("nomad"))


def test_an_upgrade_scenario_runs_on_each_build_alone_and_across_in_both_orders():
    asked = question(build("1.9.7", "a"), [build("1.7.7", "b")], "upgraded: [run: web]")
    assert [(each.builds, each.order) for each in asked.cases] == [
        (builds, order)
        for builds in [("1.7.7",), ("1.9.7",), ("1.7.7", "1.9.7")]
        for order in ("client-first", "server-first")
    ]


def test_a_patch_and_its_parent_are_told_apart():
    asked = question(build("1.9.7", "a", "bin/nomad"), [build("1.9.7", "b")], "steps: [run: web]")
    assert (asked.candidate.label, asked.candidate.spec) == ("1.9.7_aaaaaaaa", "bin/nomad")
    assert [each.builds for each in asked.cases] == [
        ("1.9.7_bbbbbbbb",),
        ("1.9.7_aaaaaaaa",),
        ("1.9.7_bbbbbbbb", "1.9.7_aaaaaaaa"),
    ]


def test_an_entry_marked_sometimes_is_noted_where_its_versions_hold():
    bugs = """
        known_bugs:
          - {id: race, description: A race., client: ">=1.8", checks: [mounts], sometimes: true}
          - {id: sure, description: No race., checks: [claims]}
    """
    asked = question(build("1.9.7", "a"), [build("1.7.7", "b")], "steps: [run: web]", bugs)
    assert [[bug.id for bug in each.sometimes] for each in asked.cases] == [[], ["race"], []]


def test_any_other_scenario_also_runs_on_new_servers_with_old_clients():
    new, old = build("1.9.7", "a"), build("1.7.7", "b")
    selection = selection_for(target_of(new), [target_of(old)])
    cases = make_cases([Loaded(scenario("steps: [run: web]"), "example")], selection, {"1.9.7": new, "1.7.7": old}.get)
    running = cases[-1].plan.running(cases[-1].plan.first_builds)
    assert (len(cases), running.servers, running.clients) == (3, ("1.9.7",), ("1.7.7",))


def test_the_catalogues_scenarios_about_claims_and_garbage_run_with_acls_too():
    loaded = find_scenarios(["staging-collision", "claim-handover", "volume-permissions"])
    loaded += [replace(loaded[0], scenario=scenario("steps: [gc: force]", name="collects"))]
    loaded += [replace(loaded[-1], own=True)]
    assert [each.scenario.name for each in acl_twins(loaded)] == ["claim-handover+acl", "collects+acl"]
