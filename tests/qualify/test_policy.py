"""What blocks, what a waiver excuses, and what must have been tried."""

from xml.etree import ElementTree

import pytest

from mountproof.plan.site_files import NotImported, Objection
from mountproof.qualify.model import write_qualification
from mountproof.report.folder import results_folder
from tests.report.made_up import NEW, OLD, case, found, qualify
from tests.saved_runs import mountproof

PASSING = [case(OLD), case(NEW)]
UPGRADES = [case((OLD, NEW), scenario="upgrade", order=order) for order in ("client-first", "server-first")]

REMOVED = Objection(name="vault.token", place="server.hcl:8", text="it is gone")


def unsupported(*versions, scenario="docker"):
    return [case(each, scenario=scenario, verdict="unsupported") for each in versions]


def outcome(qualification):
    return qualification.verdict, "; ".join(each.text for each in qualification.reasons)


@pytest.mark.parametrize(
    ("cases", "asked", "verdict", "reasons"),
    [
        (unsupported(OLD, NEW), {}, "QUALIFIED", ""),
        (
            unsupported(OLD, NEW),
            {"own": ["docker"]},
            "INCONCLUSIVE",
            "this machine or driver can't run your scenario docker",
        ),
        (
            [case(OLD, scenario="docker"), *unsupported(NEW)],
            {},
            "INCONCLUSIVE",
            "only the candidate could not run the scenario docker",
        ),
        (UPGRADES[:1], {"left_out": UPGRADES[1:]}, "QUALIFIED", ""),
        ([case((OLD, NEW))], {"left_out": UPGRADES}, "INCONCLUSIVE", f"--budget left out every upgrade from {OLD}"),
        (
            UPGRADES[:1],
            {"left_out": UPGRADES[1:], "own": ["upgrade"]},
            "INCONCLUSIVE",
            "--budget left out your scenario upgrade",
        ),
        (
            [],
            {"not_imported": [NotImported(name="db", reason="a typo")]},
            "INCONCLUSIVE",
            "db of the site could not be imported",
        ),
        ([], {"not_imported": [NotImported(name="db", reason="a typo")], "accept": ["db"]}, "QUALIFIED", ""),
        ([], {"objections": [REMOVED]}, "NOT QUALIFIED", "1 setting refused or removed (server.hcl:8)"),
        ([], {"objections": [REMOVED], "accept": ["vault.token"]}, "QUALIFIED", ""),
    ],
)
def test_qualified_means_that_it_was_tried(cases, asked, verdict, reasons):
    assert outcome(qualify(*PASSING, *cases, **asked)) == (verdict, reasons)


@pytest.mark.parametrize(
    ("finding", "accept", "status"),
    [
        (found(), "25813", 1),
        (found(), "example", 0),
        (found(bug="renamed-plugin-skipped"), "25813", 1),
        (found(bug="renamed-plugin-skipped"), "renamed-plugin-skipped", 0),
        (found(bug="renamed-plugin-skipped"), "example", 0),
        (found("mine", bug="renamed-plugin-skipped"), "mine", 0),
        (found("mine"), "example", 1),
        (found(bug="18741", regression=True), "18741", 1),
    ],
)
def test_a_waiver_excuses_only_what_it_names(finding, accept, status):
    assert qualify(case(OLD), case(NEW, finding), accept=[accept]).exit_status == status


def test_a_bug_that_both_releases_show_blocks_if_the_candidate_should_not_have_it():
    qualification = qualify(case(OLD, found("18741", bug="18741")), case(NEW, found(bug="18741", regression=True)))
    ((row,), (item,)) = qualification.rows, qualification.items
    assert [cell.state for cell in (row.origin, row.upgrade, row.candidate)] == ["seen", "not-tried", "seen"]
    assert (item.change, item.bug, qualification.exit_status) == ("new-failure", "18741", 1)
    assert "it is a regression" in item.notes[0]


def test_a_recognised_bug_is_that_bug_in_a_scenario_that_does_not_list_it():
    qualification = qualify(case(OLD, found(bug="25813")), case(NEW, found(bug="25813")))
    assert ([(each.section, each.bug) for each in qualification.items], qualification.exit_status) == (
        [("stays", "25813")],
        0,
    )


@pytest.mark.parametrize(("own", "status"), [((), 0), (["race"], 3)])
def test_a_known_bug_that_cuts_a_case_short_leaves_only_the_users_own_scenario_open(own, status):
    cut = case(NEW, found(bug="late-detach"), scenario="race", reason="it ended after step 1 of 9")
    assert qualify(*PASSING, case(OLD, scenario="race"), cut, own=own).exit_status == status


def saved(path, cases, **asked):
    with results_folder(path) as folder:
        for each in cases:
            folder.add(each)
        write_qualification(path, qualify(*cases, **asked))
    return path


@pytest.mark.parametrize(
    ("cases", "asked", "status", "counts"),
    [
        ([case(OLD), case(NEW, "1")], {}, 1, ("1", "0")),
        ([case(OLD), case(NEW, found())], {}, 1, ("2", "0")),
        ([case(OLD), case(NEW, found())], {"accept": ["example"]}, 0, ("0", "0")),
        ([case(OLD, found()), case(NEW)], {}, 0, ("0", "0")),
        (PASSING, {"not_imported": [NotImported(name="db", reason="a typo")]}, 3, ("0", "1")),
    ],
)
def test_report_and_junit_give_the_verdict_of_the_qualification(tmp_path, cases, asked, status, counts):
    assert mountproof("report", saved(tmp_path / "in", cases, **asked), "--out", tmp_path / "out") == status
    for folder in ("in", "out"):
        root = ElementTree.parse(tmp_path / folder / "junit.xml").getroot()
        assert (root.get("failures"), root.get("errors")) == counts


def test_fail_on_is_one_more_reason_of_the_one_verdict(tmp_path, capsys):
    saved(tmp_path / "in", [case(OLD, "1"), case(NEW, "1")])
    assert mountproof("report", tmp_path / "in", "--fail-on", "known-bug", "--out", tmp_path / "out") == 1
    assert "NOT QUALIFIED  1.9.7 from 1.7.7: 2 cases failed --fail-on known-bug" in capsys.readouterr().out


def test_a_qualification_cannot_be_lost_among_other_results(tmp_path, capsys):
    refused, other = saved(tmp_path / "a", [case(OLD), case(NEW, "1")]), saved(tmp_path / "b", PASSING)
    assert mountproof("report", refused, other, "--out", tmp_path / "out") == 2
    assert "only from its own shards" in capsys.readouterr().err
