"""The catalogue's bugs, and the ways in which a scenario names them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.errors import BadInput
from mountproof.scenario import bugs, known_bugs, ranges
from mountproof.scenario.bugs import CatalogueBug, bug_parts, catalogue_bugs, catalogue_folder
from mountproof.scenario.document import Document
from mountproof.scenario.load import catalogue, find_scenarios, scenario_from
from mountproof.scenario.model import Scenario
from mountproof.scenario.ranges import in_range
from mountproof.scenario.rules import RULES, harm_rank
from mountproof.search.shrink.parts import Original

STEPS = "steps: [{gc: force, id: sweep}, restart: client-1]"
VERSIONS = st.builds(
    "{}.{}.{}{}".format,
    st.integers(1, 2),
    st.integers(0, 12),
    st.integers(0, 15),
    st.sampled_from(["", "", "-beta.1", "-beta.2", "-rc.1"]),
)


def load(text):
    return scenario_from(Document(f"{text}\n{STEPS}", "mine.yaml"), name="mine")


def required(text):
    return load(f"requires: {{client: {text}}}").requires.client


@pytest.mark.parametrize("name", catalogue_bugs())
def test_the_harm_of_a_bug_is_the_worst_among_its_rules(name):
    entries = load(f"known_bugs: [id: {name}]").known_bugs
    harms = [rule.harm for rule in RULES.values() if any(entry.covers(rule) for entry in entries)]
    assert catalogue_bugs()[name].harm == min(harms, key=harm_rank)


def test_the_scenarios_only_name_bugs_and_show_every_check_of_every_part():
    defined = {name: set(part.checks) for bug in catalogue_bugs() for name, part in bug_parts(bug).items()}
    shown = {name: set() for name in defined}
    for path in catalogue().values():
        for entry in Document.read(path).data.get("known_bugs", ()):
            assert entry.keys() <= {"id", "checks", "at", "sometimes", "server"}, path
            shown[str(entry["id"])] |= set(entry.get("checks", defined[str(entry["id"])]))
    # No release that has 24456 has been run, so scenarios only keep away from it.
    assert shown == defined | {"24456": set()}


@pytest.mark.parametrize("name", ["plugin-renamed", "gc-during-shutdown"])
def test_a_scenario_that_forces_garbage_collection_skips_the_releases_that_ignore_the_force(name):
    (loaded,) = find_scenarios([name])
    wanted = loaded.scenario.requires.server
    assert [each for each in ("1.9.1", "1.9.2", "1.9.3", "1.9.4") if not in_range(each, wanted)] == ["1.9.2", "1.9.3"]


@pytest.mark.parametrize(
    ("name", "affected", "fixed"),
    [
        ("24130", "1.8.17 1.9.13 1.10.5", "1.8.18 1.10.6 1.11.0-beta.1"),
        ("26832", "1.8.17 1.9.13 1.10.5", "1.8.18 1.10.6 1.11.0-beta.1 1.11.0-rc.1"),
        ("27717", "1.7.2 1.11.0-beta.1 1.11.4 2.0.0-rc.1 2.0.0", "1.7.0-rc.1 1.7.1 1.10.11 1.11.5 2.0.1"),
        ("25253", "1.7.8 1.8.0-rc.1 1.9.0-beta.1 1.10.0-beta.1", "1.7.7 1.8.0-beta.1 1.8.12 1.10.0-rc.1"),
    ],
)
def test_a_range_follows_backports_and_pre_releases(name, affected, fixed):
    wanted = required(f"{{with_bug: {name}}}")
    assert [each for each in f"{affected} {fixed}".split() if in_range(each, wanted)] == affected.split()


def test_the_file_of_bugs_is_not_taken_for_a_scenario():
    assert len(find_scenarios([str(catalogue_folder())])) == len(list(catalogue_folder().rglob("*.yaml")))


@pytest.mark.parametrize(
    "table",
    [{"checks": ["data"]}, {"symptom": "x"}, {"symptom": "x", "parts": {"a": {"symptom": "x", "checks": ["data"]}}}],
)
def test_a_bug_is_described_wholly_and_in_one_place(table):
    with pytest.raises(ValueError, match="symptom"):
        CatalogueBug.model_validate({"harm": "data", "trigger": "x", **table})


def test_an_id_alone_brings_the_link_symptom_versions_and_checks():
    (bug,) = load("known_bugs: [id: 18741]").known_bugs
    assert (bug.name, bug.url) == ("18741", "https://github.com/hashicorp/nomad/issues/18741")
    assert "namespace" in bug.description
    assert "isolation/wrong-volume" in bug.checks
    assert [in_range(each, bug.client) for each in ("1.7.7", "1.7.8")] == [True, False]


def test_the_keys_of_an_entry_replace_those_of_the_catalogue():
    (bug,) = load("known_bugs: {id: 16809, checks: data, at: sweep, sometimes: false, client: '<1.4'}").known_bugs
    assert (bug.checks, bug.at, bug.sometimes, bug.client) == (("data",), "sweep", False, "<1.4")


@pytest.mark.parametrize(
    "keys", ["id: 18741, description: x", "url: 'https://github.com/hashicorp/nomad/issues/18741'"]
)
def test_an_inline_entry_takes_nothing_from_the_catalogue_bug_of_the_same_name(keys):
    (bug,) = load(f"known_bugs: {{{keys}, server: '>=2', checks: claims}}").known_bugs
    assert (bug.name, bug.client, bug.server, bug.checks) == ("18741", None, ">=2", ("claims",))


def test_a_part_is_due_when_it_is_named_and_not_when_the_whole_bug_is():
    def listed(entries):
        return [(bug.name, *bug.checks, bug.sometimes) for bug in load(f"known_bugs: {entries}").known_bugs]

    assert listed("[id: 17923/api]") == [("17923", "expectation/api", False)]
    assert listed("[id: 17923, id: 20544]") == [
        ("17923", "expectation/cli", True),
        ("20544", "expectation/tree", False),
        ("17923", "expectation/api", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("known_bugs:\n  - checks: data\n    id: 18714", "3: the catalogue has no bug `18714`; did you mean `18741`?"),
        ("known_bugs:\n  - id: 17923/clli", "2: the bug 17923 has no part `clli`; did you mean `cli`?"),
        ("known_bugs:\n  - id: 18741/cli", "2: the bug 18741 has no part `cli`; there are none"),
        ("known_bugs:\n  - id: 18741\n    att: sweep", "3: unknown key `att`; did you mean `at`?"),
        ("requires:\n  to:\n    without_bug: 16808", "3: without_bug: the catalogue has no bug `16808`; did you mean"),
        ("requires:\n  to:\n    witout_bug: 16809", "3: unknown key `witout_bug`; did you mean `without_bug`?"),
        ("requires: {to: {without_bug: }}", "1: to: `with_bug` and `without_bug` need the ID of a bug"),
        ("requires: {to: {without_bug: 20544}}", "1: without_bug: every release has the bug 20544"),
        ("requires: {to: {with_bug: 26642}}", "1: with_bug: the bug 26642 depends on the versions of two builds"),
        ("requires: {to: {with_bug: 18741, since: 1.9}}", "1: to: no version is in this range"),
        ("requires: {to: {with_bug: 18741, since: 1.6, fixed_in: 1.5}}", "1: to: the fix in 1.5 is not later"),
    ],
)
def test_a_bad_reference_is_refused_with_its_line(text, message):
    with pytest.raises(BadInput) as error:
        load(text)
    assert str(error.value).startswith(f"mine.yaml:{message}")


def test_a_range_without_a_bug_reads_as_its_fixes():
    assert required("{without_bug: 16809}") == (">=1.3.14,==1.3.*", ">=1.4.9,==1.4.*", ">=1.5.4")


@given(VERSIONS, st.lists(st.sampled_from(["16809", "18741", "27499", "25253", "13028"]), min_size=1, max_size=2))
def test_a_build_is_without_some_bugs_just_when_it_has_none_of_them(version, names):
    has_one = any(in_range(version, required(f"{{with_bug: {name}}}")) for name in names)
    assert in_range(version, required(f"{{without_bug: [{', '.join(names)}]}}")) is not has_one


def test_a_saved_scenario_opens_without_the_catalogue(monkeypatch):
    scenario = load("known_bugs: [id: 17923, id: 25813, id: staged-per-usage]\nrequires: {to: {without_bug: 16809}}")
    for module in (bugs, known_bugs):
        monkeypatch.setattr(module, "catalogue_bugs", dict)
    monkeypatch.delattr(ranges, "RangeByBug")
    assert Scenario.model_validate_json(scenario.model_dump_json()) == scenario


def test_shrinking_keeps_a_reference_as_it_was_written_until_its_step_goes():
    text = f"known_bugs: [{{id: 17923, at: sweep}}, id: 18741]\n{STEPS}"
    original = Original(Document(text, "mine.yaml").data, Path("mine.yaml"))
    assert original.without(frozenset({("steps", 1)})).data["known_bugs"] == [
        {"id": 17923, "at": "sweep"},
        {"id": 18741},
    ]
    assert original.without(frozenset({("steps", 0)})).data["known_bugs"] == [{"id": 18741}]
