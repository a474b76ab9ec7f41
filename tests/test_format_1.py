"""Files in format 1, as users and real runs wrote them. They must open for ever, so they are never edited."""

from pathlib import Path

from mountproof.history.file import read_history
from mountproof.hosts.ssh.inventory import load_inventory
from mountproof.qualify.model import read_qualification
from mountproof.results.case import result_of
from mountproof.results.run import read_results
from mountproof.results.verdict import judge_history
from mountproof.scenario.load import load_scenario
from mountproof.scenario.profile import load_profile
from tests.saved_runs import mountproof

STORED = Path(__file__).parent / "format-1"
CASE = "stored/1.7.7-to-1.9.7-server-first"
WRONG_VOLUME = ("isolation", "wrong-volume", "team-b/data", 3, "18741")


def identities(result):
    return {(each.check, each.rule, each.subject, each.step, each.explained_by) for each in result.findings}


def test_the_results_open():
    (case,) = read_results(STORED).cases
    assert (case.dir, case.order, case.versions, case.verdict) == (
        CASE,
        "server-first",
        ("1.7.7", "1.9.7"),
        "known-bug",
    )
    assert WRONG_VOLUME in identities(case)


def test_the_history_opens_and_still_shows_its_bug():
    result = result_of(judge_history(read_history(STORED / CASE / "history.jsonl")), CASE)
    assert result.verdict == "known-bug"
    assert WRONG_VOLUME in identities(result)


def test_the_scenario_still_means_what_it_meant_in_that_run():
    assert load_scenario(STORED / "stored.yaml") == next(read_history(STORED / CASE / "history.jsonl")).plan.scenario


def test_the_qualification_opens():
    qualification = read_qualification(STORED)
    assert (qualification.exit_status, qualification.question.candidate.version) == (0, "1.9.7")
    assert [(item.change, item.bug, item.origins) for item in qualification.items] == [("fixes", "18741", ("1.7.7",))]


def test_the_profile_opens():
    profile = load_profile(STORED / "site/profile.yaml")
    assert (profile.cluster.servers, profile.cluster.tls, profile.cluster.upgrade) == (3, True, "drain")
    assert (profile.plugin.command[0], profile.plugin.routes) == ("my-driver", ("nas.example:2049",))
    assert profile.plugin.secrets["password"].get_secret_value() == "not-a-real-one"


def test_the_inventory_opens():
    machines = load_inventory(STORED / "site/inventory.yaml")
    assert list(machines) == ["admin@192.0.2.7:2222", "ubuntu"]
    ubuntu, _ = machines["ubuntu"]
    assert (ubuntu.user, ubuntu.jump.host, ubuntu.cache) == ("ci", "ci@bastion.example", "/srv/uploads")


def test_report_and_recheck_name_the_bug_and_answer_the_saved_question(tmp_path):
    statuses = [mountproof(command, STORED, "--out", tmp_path / command) for command in ("report", "recheck")]
    for command in ("report", "recheck"):
        (case,) = read_results(tmp_path / command).cases
        assert (case.verdict, {each.bug for each in case.findings}) == ("known-bug", {"18741"})
    # The sample keeps one of the qualification's cases, so the others are missing.
    assert statuses == [3, 3]
