"""With a site, the question is whether it is worse off for upgrading as we advise."""

from pathlib import Path

import pytest

from mountproof.qualify.answer import answer
from mountproof.qualify.model import Waiver, write_qualification
from mountproof.report.folder import results_folder
from mountproof.report.qualification.text import summary
from mountproof.results.run import Results
from tests.qualify.sites import NEW, OLD, RESTART_BUG, SHARING, answered, asked, plugin, results_of
from tests.saved_runs import mountproof
from tests.site.specs import SHARED, job

LATE = ("late-detach", "attachments/missing")
UPGRADE = f"{OLD}-to-{NEW}"


def lines(qualification):
    return summary(qualification, Path("out"))


def outcome(qualification):
    return lines(qualification)[0].partition("  ")[0], qualification.exit_status, qualification.method


def excuses(qualification):
    return {item.name: item.excuse for item in qualification.items if item.excuse}


def exposure(qualification, bug):
    return next((each.status, each.jobs) for each in qualification.exposures if each.bug.id == bug)


def test_damage_that_a_drain_avoids_is_a_go_if(tmp_path):
    fixed = {f"*+start-during-unstage/{OLD}": ("26832", "protocol/stage-before-publish")}
    qualification = answered(asked(tmp_path), RESTART_BUG | fixed)
    said = lines(qualification)
    assert (said[0], qualification.exit_status) == (f"GO IF YOU DRAIN  {OLD} to {NEW}, for 2 jobs and 1 volume", 1)
    assert f"  25813  storage  web, thumbs  site-web/{UPGRADE}-server-first" in said
    assert said[said.index("The upgrade fixes") + 1].startswith("  26832  data  web, thumbs  ")
    assert "until you choose --upgrade drain" in said[-1]


@pytest.mark.parametrize("choice", [{"method": "drain"}, {"profile": "cluster: {upgrade: drain}"}])
def test_it_qualifies_once_the_drain_is_chosen(tmp_path, choice):
    question = asked(tmp_path, **choice)
    in_place = {
        each.dir: RESTART_BUG["site-web/*"] for each in question.question.every_case if each.method == "in-place"
    }
    qualification = answered(question, in_place)
    assert (outcome(qualification), excuses(qualification)) == (("GO", 0, "drain"), {"25813": "advised-against"})


def test_report_takes_the_choice_and_prints_the_same_answer(tmp_path, capsys):
    question = asked(tmp_path / "site", waivers=[Waiver(id="other")])
    results = results_of(question, RESTART_BUG)
    with results_folder(tmp_path / "in") as folder:
        for each in results.cases:
            folder.add(each)
        write_qualification(folder.path, answer(question.question, results))
    assert mountproof("report", tmp_path / "in", "--out", tmp_path / "out") == 1
    assert capsys.readouterr().out.splitlines() == summary(answer(question.question, results), tmp_path / "out")
    assert mountproof("report", tmp_path / "in", "--upgrade", "drain", "--verbose", "--out", tmp_path / "out") == 0
    out, err = capsys.readouterr()
    assert "Bugs seen on your workload: 1" in out
    assert "the waiver for `other`" in err


def test_damage_by_either_method_is_no_go(tmp_path):
    qualification = answered(asked(tmp_path), RESTART_BUG | {"*+drain/*": ("25813", "mounts/staging-missing")})
    assert outcome(qualification)[:2] == ("DON'T GO", 1)
    assert not any("Do this" in line for line in lines(qualification))


def test_a_drain_that_was_not_rehearsed_to_its_end_is_not_advised(tmp_path):
    question = asked(tmp_path)
    cases = [each for each in results_of(question, RESTART_BUG).cases if "+drain" not in each.dir]
    assert outcome(answer(question.question, Results(cases=cases)))[:2] == ("DON'T GO", 1)


def test_a_drain_that_does_harm_is_a_go_if_the_other_way(tmp_path):
    qualification = answered(asked(tmp_path, method="drain"), {"*+drain/*": (None, "data/lost")})
    assert outcome(qualification) == ("GO IF YOU UPGRADE IN PLACE", 1, "in-place")


@pytest.mark.parametrize(
    ("findings", "excuse"),
    [
        ({f"single-reader/{NEW}": ("renamed-plugin-skipped", "expectation/cli")}, "reaches-none"),
        ({f"live-upgrade/{UPGRADE}-server-first": ("18741", "data/foreign")}, "reaches-none"),
        ({f"site-web/{UPGRADE}-client-first": (None, "data/lost")}, "advised-against"),
        ({f"live-upgrade/{UPGRADE}-client-first": (None, "data/lost")}, "advised-against"),
        ({f"site-web*/{UPGRADE}-*": LATE, f"*+start-during-release/{OLD}": LATE}, "met-already"),
        ({f"site-web*/{UPGRADE}-*": LATE, f"*+no-restart/{OLD}": LATE}, "met-already"),
        ({f"site-web*/{UPGRADE}-*": LATE, f"site-web/{OLD}-to-{OLD}-*": LATE}, None),
        ({f"site-web*/{UPGRADE}-*": LATE, f"*+start-during-release/{NEW}": LATE}, None),
        ({f"single-reader/{NEW}": (None, "expectation/cli")}, None),
        ({f"live-upgrade/{UPGRADE}-server-first": (None, "data/lost")}, None),
        ({f"live-upgrade/{UPGRADE}-server-first": ("claim-gc-refused", "claims/leaked")}, None),
    ],
)
def test_only_what_leaves_the_site_no_worse_off_is_excused(tmp_path, findings, excuse):
    question = asked(tmp_path, names=["single-reader", "live-upgrade"], versions=(OLD, NEW))
    results = results_of(question, findings)
    # Outside its range a bug is brought, and a race that both releases have is not taken for luck.
    cases = [
        each.model_copy(
            update={
                "findings": [
                    f.model_copy(update={"regression": f.bug == "renamed-plugin-skipped"}) for f in each.findings
                ]
            }
        )
        for each in results.cases
    ]
    qualification = answer(question.question, Results(cases=cases))
    assert (set(excuses(qualification).values()), qualification.exit_status) == (
        ({excuse}, 0) if excuse else (set(), 1)
    )
    (name,) = {item.name for item in qualification.items if item.excuse or item.blocks}
    assert sum(name in line.split() or f"{name} (" in line for line in lines(qualification)) == 1


@pytest.mark.parametrize(("method", "decision"), [("in-place", "GO IF YOU DRAIN"), ("drain", "GO")])
def test_a_bug_of_the_catalogue_that_needs_a_restart_under_a_job_is_avoided_by_a_drain(tmp_path, method, decision):
    brought = {"live-upgrade/1.7.7-to-1.9.7-*": ("staged-twice-across-upgrade", "protocol/one-staging-path")}
    question = asked(tmp_path, names=["live-upgrade"], versions=("1.7.7", "1.9.7"), method=method)
    assert outcome(answered(question, brought))[0] == decision


def test_a_forced_race_reaches_the_jobs_on_whose_shape_it_showed(tmp_path):
    jobs = [*SHARING, job("db", "db"), job("db-2", "db-2")]
    question = asked(tmp_path, jobs)
    qualification = answered(question, {"site-web+start-during-release/*": LATE})
    assert exposure(qualification, "late-detach") == ("seen", ("default/web", "default/thumbs"))
    assert exposure(qualification, "26832") == ("does-not-apply", ())
    assert outcome(qualification) == ("GO", 0, "in-place")
    assert any(line.startswith("  late-detach  data  web, thumbs") for line in lines(qualification))
    unforced = [each for each in results_of(question).cases if not each.dir.startswith("site-db+start")]
    open_to_it = exposure(answer(question.question, Results(cases=unforced)), "late-detach")
    assert open_to_it == ("could-reach", ("default/db", "default/db-2"))


@pytest.mark.parametrize(
    ("jobs", "profile", "status"),
    [
        ([plugin("sig-storage/nfsplugin:v4.9.0")], "", "does-not-apply"),
        ([], "plugin: {capabilities: []}", "does-not-apply"),
        ([plugin("example/disks:1")], "plugins: {disks: {capabilities: [controller-publish]}}", "does-not-apply"),
        ([plugin("example/disks:1")], "", "could-reach"),
    ],
)
def test_a_staging_bug_does_not_reach_a_driver_that_does_not_stage(tmp_path, jobs, profile, status):
    question = asked(tmp_path, [*SHARING, *jobs], profile=profile)
    assert exposure(answered(question), "25813")[0] == status
    assert {"staging" in each.plan.scenario.plugin.capabilities for each in question.cases} == {status == "could-reach"}


def test_a_drain_is_not_advised_without_naming_what_it_costs(tmp_path):
    ledger = job("ledger", request={"Type": "host"})
    queue = job("queue", "queue", group={"EphemeralDisk": {"Sticky": True}})
    question = asked(tmp_path, [*SHARING, ledger, queue])
    said = " ".join(" ".join(lines(answered(question, RESTART_BUG))).split())
    assert "The drain strands ledger on a host volume, and loses the sticky disk of queue." in said
    assert "ledger" not in " ".join(lines(answered(question)))


def test_a_scenario_of_the_site_is_picked_by_its_name(tmp_path):
    question = asked(tmp_path, [*SHARING, job("db", "db", SHARED)], ["site-db"]).question
    assert {each.base for each in question.every_case} == {"site-db"}
    assert "site-web" in question.not_chosen
