"""Which races are forced on a site's jobs, and how the rest of its rehearsal keeps clear of them."""

import pytest

from mountproof.scenario.bugs import catalogue_bugs
from mountproof.scenario.document import Document
from mountproof.scenario.dump import text_of
from mountproof.scenario.load import scenario_from
from mountproof.scenario.outline import outline
from tests.qualify.sites import NEW, OLD, SHARING, asked, plugin
from tests.site.specs import SECOND, SHARED, job, of_a_dozen_shapes

RELEASE, UNSTAGE, UNPUBLISH = (f"start-during-{each}" for each in ("release", "unstage", "unpublish"))
STOP, GC = "stop-during-shutdown", "gc-during-shutdown"
APART = {"Count": 2, "Constraints": [{"Operand": "distinct_hosts", "RTarget": "true"}]}


def in_two_groups(access=SHARED, **keys):
    first, second = job("app", access=access, **keys), job("reader", access=access, request={"ReadOnly": True})
    return first | {"TaskGroups": first["TaskGroups"] + second["TaskGroups"]}


def forced(question):
    planned = {each.dir: each.race for each in question.question.cases}
    return {
        (planned[each.dir], *each.plan.versions): each.plan.scenario for each in question.cases if planned.get(each.dir)
    }


@pytest.mark.parametrize(
    ("jobs", "versions", "races"),
    [
        (SHARING, (OLD, NEW), {RELEASE, UNSTAGE, STOP, GC}),
        (SHARING, ("1.7.7", OLD), {RELEASE, UNSTAGE, UNPUBLISH, STOP, GC}),
        (SHARING, ("1.11.2", NEW), {RELEASE, STOP, GC}),
        ([*SHARING, plugin("nfsplugin")], (OLD, NEW), {GC}),
        ([in_two_groups("multi-node-single-writer")], (OLD, NEW), {RELEASE, UNSTAGE, STOP}),
        ([in_two_groups(Type="system")], (OLD, NEW), set()),
        ([job("db")], (OLD, NEW), {RELEASE}),
        ([job("web", access=SHARED, group=APART)], (OLD, NEW), {RELEASE, UNSTAGE}),
    ],
)
def test_each_race_that_the_jobs_could_meet_is_forced_on_both_releases(tmp_path, jobs, versions, races):
    assert set(forced(asked(tmp_path, jobs, versions=versions))) == {
        (race, each) for race in races for each in versions
    }


def test_a_race_keeps_the_jobs_own_shape_and_gives_it_time_to_stop(tmp_path):
    web = job("web", access=SHARED, group={"Count": 3}, task={"ShutdownDelay": SECOND}, request={"ReadOnly": True})
    races = forced(asked(tmp_path, [web]))
    slow, quick = (" ".join(races[each, NEW].jobs["default/web"].file.text.split()) for each in (STOP, UNSTAGE))
    assert all(words in slow for words in ("count = 2", 'shutdown_delay = "8s"', "read_only = true"))
    assert all(words in quick for words in ("count = 1", 'shutdown_delay = "0s"', "read_only = true"))


def test_every_form_of_every_shape_can_be_run_again_from_its_saved_scenario(tmp_path):
    cases = asked(tmp_path, list(map(of_a_dozen_shapes, range(12))), versions=("1.7.7", OLD)).cases
    assert len({each.dir for each in cases}) == len(cases) > 100
    for scenario in {each.plan.scenario.name: each.plan.scenario for each in cases}.values():
        again = scenario_from(Document(text_of(scenario), "scenario.yaml"), name="x")
        assert (again.steps, again.cluster, again.one_at_a_time) == (scenario.steps, scenario.cluster, True)


def test_a_long_name_leaves_each_form_a_folder_of_its_own(tmp_path):
    cases = asked(tmp_path, [job("j" * 60, access=SHARED, Namespace="n" * 60)]).cases
    assert len({each.dir for each in cases}) == len(cases)


def test_a_drain_has_another_client_to_move_the_jobs_to_and_waits_for_batch_jobs(tmp_path):
    question = asked(tmp_path, [job("nightly", Type="batch", Periodic={"Spec": "@daily"})])
    (plan,) = (each.plan for each in question.cases if each.dir.endswith(f"+drain/{OLD}-to-{NEW}-server-first"))
    keys = [each.step.key for each in plan.steps if each.phase == "upgrade" and each.step.key != "cli"]
    assert keys == ["save_snapshot", "upgrade", *["finish", "drain", "upgrade", "undrain", "force"] * 2]


def test_each_serious_bug_with_a_workaround_of_taking_turns_is_forced():
    races = {name: bug for name, bug in catalogue_bugs().items() if bug.avoided_in == "one-change-at-a-time"}
    assert [name for name, bug in races.items() if not bug.forced_by and not bug.same_cause_as] == []


@pytest.mark.parametrize(("race", "count"), [(STOP, "2"), (UNSTAGE, "1")])
def test_a_race_is_forced_on_the_group_that_can_share_the_volume_with_itself(tmp_path, race, count):
    scenario = forced(asked(tmp_path, [in_two_groups("multi-node-single-writer")]))[race, NEW]
    groups = outline(scenario.jobs["default/app"].file.text).first("job").all("group")
    assert {each.labels[0]: each.get("count") for each in groups} == {"app": "0", "reader": count}
