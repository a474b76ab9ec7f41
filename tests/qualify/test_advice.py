"""Which jobs a bug can reach, which way of upgrading is recommended, and when a workaround is called tested."""

import pytest

from mountproof.plan.workload import workload_of
from mountproof.qualify.answer import answer
from mountproof.results.case import Bug
from mountproof.results.run import Results
from mountproof.scenario.bugs import catalogue_bugs
from tests.histories import scenario
from tests.report.made_up import NEW, OLD, case, found, in_full, qualify

SHARED = "volumes: {data: {access: multi-node-multi-writer}}\njobs: {a: {volumes: [data]}, b: {volumes: [data]}}"
ORDERS = ("server-first", "client-first")


def for_a_site(text, in_place=(), drained=(), verdict=None):
    """The findings are those of the server-first upgrade, by each method."""
    cases = [
        case((OLD, NEW), *(findings if order == ORDERS[0] else ()), scenario=name, order=order, verdict=verdict)
        for name, findings in (("site", in_place), ("site+drain", drained))
        for order in ORDERS
    ]
    question = qualify(*cases).question
    planned = [
        each.model_copy(update={"own": True, "method": "drain" if "+" in each.scenario else "in-place"})
        for each in question.cases
    ]
    workloads = (workload_of(scenario(text, "steps: [gc: force]")),)
    update = {"cases": planned[:2], "alternatives": planned[2:], "workloads": workloads}
    return answer(question.model_copy(update=update), Results(cases=cases))


@pytest.mark.parametrize(
    ("text", "bug", "jobs"),
    [
        (SHARED, "25813", ("default/a", "default/b")),
        ("", "25813", ()),
        ("volumes: {data: {access: multi-node-multi-writer}}\njobs: {a: {volumes: [data]}}", "25813", ()),
        ("volumes: {data: {}}\njobs: {a: {volumes: [data], shutdown_delay: 5s}, b: {}}", "24130", ("default/a",)),
        (
            "volumes: {x/data: {}, y/data: {}, x/z: {}}\njobs: {x/a: {volumes: [data]}, x/b: {volumes: [z]}}",
            "18741",
            ("x/a",),
        ),
        (SHARED, "18741", ()),
    ],
)
def test_a_bug_reaches_only_the_jobs_that_have_what_it_takes(text, bug, jobs):
    (exposure,) = (each for each in for_a_site(text).exposures if each.bug.id == bug)
    assert (exposure.jobs, exposure.status) == (jobs, "could-reach" if jobs else "does-not-apply")


def test_draining_is_recommended_where_it_avoids_a_bug_and_both_runs_are_named():
    qualification = for_a_site(SHARED, in_place=[found("25813", "mounts/staging-missing")])
    assert [each.bug.id for each in qualification.exposures if each.status == "seen"] == ["25813"]
    assert (
        "why: Upgrading in place exposes a, b to 25813, by which a running task's storage is disturbed. "
        "in place: out/site/1.7.7-to-1.9.7-server-first by drain: out/site+drain/1.7.7-to-1.9.7-server-first"
    ) in in_full(qualification)


@pytest.mark.parametrize(
    ("options", "recommended"),
    [
        ({}, "in-place"),
        ({"drained": [found()]}, "in-place"),
        ({"in_place": [found(rule="mounts/missing")], "drained": [found()]}, "drain"),
        ({"in_place": [found()], "drained": [found(rule="mounts/missing")]}, "in-place"),
        ({"verdict": "error"}, None),
    ],
)
def test_the_method_with_the_milder_harm_is_recommended(options, recommended):
    assert for_a_site(SHARED, **options).procedures[0].recommended == recommended


@pytest.mark.parametrize(
    ("others", "said"),
    [
        ([], "Tested by `namesakes-apart`, though not here."),
        (
            [case(OLD, scenario="namesakes-apart")],
            "Tested in this run. without it: out/example/1.7.7 with it: out/name",
        ),
        ([case(OLD, found(), scenario="namesakes-apart")], "Its scenario did not pass in this run."),
    ],
)
def test_a_workaround_is_called_tested_only_with_a_scenario(others, said):
    assert said in in_full(qualify(case(OLD, "18741"), case(NEW), *others))


def test_a_workaround_with_no_scenario_is_called_untested():
    assert f"{Bug.named('25976').workaround} Untested." in in_full(qualify(case(OLD, "25976"), case(NEW)))


def test_each_workaround_for_harm_to_data_or_a_running_task_has_a_scenario():
    serious = {name: bug for name, bug in catalogue_bugs().items() if bug.harm in ("data", "storage")}
    assert [name for name, bug in serious.items() if not bug.avoided_in] == ["claim-freed-while-mounted"]
