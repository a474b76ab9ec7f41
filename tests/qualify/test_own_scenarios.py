"""Qualifications on a user's own scenarios, with real plans and made-up results."""

from pathlib import Path

import pytest

from mountproof.build import Build
from mountproof.history.records import NomadSeen
from mountproof.history.views import Alloc, NomadView
from mountproof.qualify.answer import answer
from mountproof.qualify.question import make_question, selection_for
from mountproof.results.run import Results
from mountproof.runner.cases import make_cases, target_of
from mountproof.scenario.load import Loaded, find_scenarios
from tests.histories import History, scenario
from tests.report.made_up import NEW, OLD, case, found, in_full, sha

BUILDS = {each: Build(spec=each, version=each, sha256=sha(each), path=Path(each), source="path") for each in (OLD, NEW)}
SHARED = """
    volumes: {data: {access: multi-node-multi-writer}, spare: {}}
    jobs: {a: {volumes: [data]}, b: {volumes: [data]}}
    steps: [run: a, run: b]
    upgraded: [stop: a]
"""
"""Steps 3 and 4 are the upgrades, and step 5 stops a job."""


def qualified(text, findings=lambda plan: (), *, own=True, untried=(), **fields):
    old, new = BUILDS.values()
    loaded = scenario(text)
    cases = make_cases([Loaded(loaded, "example")], selection_for(target_of(new), [target_of(old)]), BUILDS.get)
    fields = {"jobs_ran": tuple(loaded.jobs)} | fields
    results = [
        case(each.plan.versions, *findings(each.plan), order=each.plan.order, dir=each.dir, **fields) for each in cases
    ]
    planned = [(each.dir, each.plan, each.builds) for each in cases]
    question = make_question(new, [old], planned, own=["example"] if own else [], untried=untried)
    return answer(question, Results(cases=results))


def finding(bug=None, rule="mounts/staging-missing", subject="default/data", step=5):
    return found(bug, rule, subject).model_copy(update={"step": step, "node": "client-1"})


def outcome(qualification):
    return [item.section for item in qualification.items], qualification.exit_status


def test_damage_that_a_plain_restart_does_too_counts_and_is_named():
    findings = [finding(), finding(rule="protocol/unpublish-before-unstage")]
    qualification = qualified(SHARED, lambda plan: [each.model_copy(update={"bug": "25813"}) for each in findings])
    assert outcome(qualification) == (["damage"], 1)
    assert "running jobs: 1 25813: " in in_full(qualification)
    assert f"the same steps do it on {OLD} alone" in in_full(qualification)
    assert "NOT QUALIFIED 1.9.7 from 1.7.7: 1 kind of damage to running jobs" in in_full(qualification)


@pytest.mark.parametrize("seen", [finding(step=2), finding(subject="default/spare"), finding(rule="mounts/leaked")])
def test_a_failure_on_both_sides_that_the_upgrade_did_not_do_to_a_job_qualifies_nothing_either(seen):
    qualification = qualified(SHARED, lambda plan: [seen])
    assert outcome(qualification) == (["fails-on-both"], 1)
    assert f"it fails in the same way on {OLD} and on {NEW}" in in_full(qualification)


@pytest.mark.parametrize(
    ("bug", "fixed", "own", "expected"),
    [
        ("25813", False, True, (["stays"], 0)),
        ("25813", False, False, (["stays"], 0)),
        ("my-own", False, True, (["damage"], 1)),
        ("13028", True, True, (["damage"], 1)),
        ("13028", True, False, (["fixes"], 0)),
        (None, True, True, (["damage"], 1)),
    ],
)
def test_only_a_catalogue_bug_that_both_sides_have_excuses_damage(bug, fixed, own, expected):
    qualification = qualified(
        SHARED, lambda plan: [] if fixed and OLD not in plan.versions else [finding(bug)], own=own
    )
    assert outcome(qualification) == expected


def test_a_bug_of_the_old_client_before_its_upgrade_is_not_the_upgrades_doing():
    def findings(plan):
        on_old_client = plan.versions == (OLD, OLD) or (plan.versions[0], plan.order) == (OLD, "server-first")
        return [finding("18741", "data/foreign", step=4)] if on_old_client else []

    assert outcome(qualified(SHARED.replace("upgraded", "mixed"), findings)) == (["fixes"], 0)


def test_a_job_that_never_ran_qualifies_nothing_even_if_a_known_bug_explains_it():
    unplaced = finding("my-own", "expectation/job", "default/b", step=2)
    qualification = qualified(SHARED, lambda plan: [unplaced], jobs_ran=["default/a"])
    assert outcome(qualification) == (["never-ran", "stays"], 1)
    assert "example: The job b never ran. it is job" in in_full(qualification)
    assert qualified(SHARED, lambda plan: [unplaced], jobs_ran=["default/a"], own=False).exit_status == 0


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("{run: web, wait: false}", (["never-ran"], 1)),
        ("{run: web, wait: false}, stop: web", (["no-job"], 2)),
        ("{run: web, expect: blocked}", (["no-job"], 2)),
        ("{run: web, when: {client: '>=9'}}, gc: force", (["no-job"], 2)),
    ],
)
def test_a_scenario_that_passes_with_no_job_running_qualifies_nothing(steps, expected):
    assert outcome(qualified(f"steps: [{steps}]", jobs_ran=[])) == expected


def test_the_cause_of_an_unsupported_case_is_printed():
    qualification = qualified(SHARED, verdict="unsupported", reason="the job a needs Consul", jobs_ran=[])
    assert outcome(qualification) == ([], 3)
    assert "the job a needs Consul" in in_full(qualification)


def test_an_origin_that_could_not_be_had_is_in_the_answer():
    said = in_full(qualified(SHARED, untried=["1.8"]))
    assert "from 1.8: not tried, since no release of it can be had" in said
    assert said.endswith("(1 scenario, 6 cases, not tried from 1.8)")


def test_a_result_names_the_jobs_that_ran():
    history = History("jobs: {a: {}, b: {}, c: {}}", "steps: [run: a, stop: a, {run: b, expect: blocked}]").finish()
    assert history.result().jobs_ran == ("default/a",)


def test_a_scenario_is_the_users_own_unless_it_is_in_the_catalogue(tmp_path):
    (tmp_path / "reboot.yaml").write_text("steps: [gc: force]")
    assert [each.own for each in find_scenarios(["reboot", str(tmp_path)])] == [False, True]


def test_a_race_that_the_origin_has_too_is_not_brought_by_luck():
    findings = [finding(rule="protocol/attach-before-stage").model_copy(update={"bug": "late-detach"})]
    qualification = qualified(SHARED, lambda plan: findings * (OLD not in plan.versions))
    assert outcome(qualification) == (["stays"], 0)
    assert f"it shows only sometimes, and did not on {OLD} this time" in in_full(qualification)


def test_a_periodic_job_has_run_if_a_job_that_it_launched_has():
    history = History("jobs: {a: {}}", "steps: [run: a]")
    history.begin()
    launched = Alloc(
        id="0" * 36, job="default/a/periodic-1", group="app", index=0, node="client-1", desired="run", status="running"
    )
    history.add(NomadSeen(view=NomadView(allocs=(launched,))))
    assert history.result().jobs_ran == ("default/a",)
