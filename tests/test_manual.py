"""The reference pages keep up with the code."""

import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from mountproof.cli import run
from mountproof.history.records import Record
from mountproof.results.case import CaseResult, SavedFinding
from mountproof.results.run import Results
from mountproof.scenario import faults, model, setup
from mountproof.scenario.document import Document
from mountproof.scenario.known_bugs import KnownBug
from mountproof.scenario.load import scenario_from
from mountproof.scenario.profile import Profile
from mountproof.scenario.rules import RULES
from mountproof.scenario.steps import STEPS, expectations, requests
from tools import rule_tables

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
LANGUAGE = [model.Scenario, setup.ClusterSpec, setup.Plugin, setup.Volume, setup.Job, KnownBug, *STEPS.values()]
LANGUAGE += [setup.Update, setup.Disconnect]
LANGUAGE += [faults.Misbehaviour, expectations.ExpectedCalls, requests.ApiAnswer, requests.CliAnswer]


def page(name):
    return (DOCS / "reference" / f"{name}.md").read_text(encoding="utf-8")


def examples(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def keys(*models):
    return {field.alias or name for each in models for name, field in each.model_fields.items()}


def test_every_example_of_a_scenario_or_a_profile_is_valid():
    documents = [Document(text, "example.yaml") for text in examples("scenarios", "yaml")]
    loaded = [scenario_from(each, name="x") if "steps" in each.data else each.validate(Profile) for each in documents]
    assert {type(each) for each in loaded} == {model.Scenario, Profile}


def test_the_example_of_results_is_valid():
    (text,) = examples("results", "json")
    assert Results.model_validate_json(text).cases[0].verdict == "known-bug"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_within_the_repository_leads_somewhere():
    broken = []
    for source in [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text(encoding="utf-8")):
            target = source.parent / file if file else source
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{source.name}: {file}#{anchor}")
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [each.name for each in DOCS.rglob("*.md") if f"]({each.relative_to(ROOT)})" not in readme] == []


def test_the_tables_of_rules_are_current():
    assert page("checks") == rule_tables.with_current_tables(page("checks")), "run: python -m tools.rule_tables"


def test_a_changed_rule_changes_its_row(monkeypatch):
    changed = replace(RULES["protocol/one-staging-path"], broken_when="a | b", grace=7.0, level="should")
    monkeypatch.setitem(RULES, changed.id, changed)
    rewritten = rule_tables.with_current_tables(page("checks"))
    assert set(rewritten.splitlines()) - set(page("checks").splitlines()) == {
        r"| `protocol/one-staging-path` | a \| b | `protocol` | 7 s | NodeStageVolume | SHOULD |"
    }


def test_a_page_that_has_lost_a_marker_is_refused():
    with pytest.raises(ValueError, match="end protocol"):
        rule_tables.with_current_tables(page("checks").replace("<!-- end protocol -->", ""))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("scenarios", keys(*LANGUAGE)),
        ("checks", set(RULES)),
        ("running", {each.opts[0] for each in run.command.params if each.opts[0].startswith("--")}),
        ("results", keys(Results, CaseResult, SavedFinding)),
        ("results", {each.model_fields["kind"].default for each in get_args(get_args(Record)[0])}),
    ],
    ids=["language", "rules", "flags", "results", "records"],
)
def test_nothing_is_left_out(name, words):
    in_code = " ".join(re.findall(r"`([^`\n]+)`", page(name)))
    assert words - set(re.findall(r"[\w/-]+", in_code)) == set()
