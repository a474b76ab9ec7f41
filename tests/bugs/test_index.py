"""`mountproof bugs`, and the page and the count that come from the same facts."""

import pytest
from click.testing import CliRunner

from mountproof.bugs.index import Count, facts_of, matching, needs_upgrade, reproduction
from mountproof.cli import cli
from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.rules import SERIOUS
from tools.bug_pages import pages


def bugs(*arguments):
    result = CliRunner().invoke(cli, ["bugs", *arguments], standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.stdout


def listed(*arguments):
    return [line.split()[0] for line in bugs(*arguments)[1].splitlines() if line.startswith("  ") and line[2] != " "]


def test_the_page_and_the_readmes_count_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python -m tools.bug_pages"


def test_the_list_is_by_harm_and_can_be_narrowed_to_a_release():
    assert sorted(listed()) == sorted(catalogue_bugs())
    old, new = (listed("--nomad", each, "--harm", "data") for each in ("1.7.7", "1.11.3"))
    assert ("18741" in old, "18741" in new, "sticky-claim-not-saved" in old, "sticky-claim-not-saved" in new) == (
        True,
        False,
        False,
        True,
    )
    assert "25813" not in old + new
    assert "staged-twice-across-upgrade" in listed("--nomad", "1.7.7")


def test_one_bug_is_shown_with_the_command_that_reproduces_it():
    status, text = bugs("#25813")
    assert status == 0
    for words in (
        "with the fix of 1.4.11",
        "Exposed: Jobs that have a volume",
        "Workaround: Drain",
        "run unstage-after-restart --nomad 1.11.3",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Error detaching volume: Unexpected response code: 500 (Unknown allocation)", "detach-unknown-allocation"),
        (
            '2026-01-02T03:04:05Z [ERROR] worker: error="failed to process\n evaluation: Permission denied"',
            "claim-gc-refused",
        ),
        ("UMASK", "27068"),
        ("the second namespace gets the first job's volume, same ID", "18741"),
    ],
)
def test_a_word_or_a_pasted_message_finds_its_bug(query, first):
    assert matching(query)[0] == first


def test_words_that_fit_no_bug_find_none():
    assert bugs("the vault token of my kubernetes ingress has expired")[0] == 1


def test_each_bug_that_a_scenario_shows_has_a_case():
    assert [name for name in catalogue_bugs() if not reproduction(name)] == ["24456"]
    assert reproduction("staged-twice-across-upgrade")[1:5] == ["--from", "1.7.7", "--to", "1.9.7"]


def test_each_unreported_bug_that_does_serious_harm_has_a_confirmed_cause():
    serious = {name: bug for name, bug in catalogue_bugs().items() if not bug.url and bug.harm in SERIOUS}
    assert [name for name in serious if "has confirmed" not in dict(facts_of(name)).get("Cause", "")] == []
    assert all(bug.fix for bug in catalogue_bugs().values() if bug.confirmed_in)


def test_bugs_with_one_fix_count_once_and_what_is_no_bug_does_not_count():
    every = catalogue_bugs()
    assert all(not every[bug.same_cause_as].same_cause_as for bug in every.values() if bug.same_cause_as)
    assert Count.of_the_catalogue().bugs == sum(bug.kind == "bug" and not bug.same_cause_as for bug in every.values())
    assert (needs_upgrade("staged-twice-across-upgrade"), needs_upgrade("13028")) == (True, False)
