import pytest

from mountproof.history.records import NomadSeen
from mountproof.plan.model import Point
from mountproof.results.case import result_of
from mountproof.results.verdict import judge_history
from tests.bugs.stories import Story
from tests.histories import History, collision

ALL = "checks: [isolation, data, protocol/one-volume-a-path]"
UPGRADE = {"versions": ("1.7.7", "1.9.7"), "order": "client-first"}


def bugs(*entries):
    listed = (f"{{url: 'https://example.com/{number}', {entry}}}" for number, entry in enumerate(entries, 1))
    return f"known_bugs: [{', '.join(listed)}]"


@pytest.mark.parametrize(
    ("entries", "verdict", "explained_by"),
    [
        ([], "fail", {None}),
        ([ALL], "known-bug", {"1"}),
        ([f"{ALL}, client: '<1.8', server: '<1.8', from: '<1.8', to: '<1.8'"], "known-bug", {"1"}),
        ([f"{ALL}, client: '<1.8', server: '>=1.8'"], "fail", {None}),
        ([f"{ALL}, order: client-first"], "fail", {None}),
        ([f"{ALL}, cli: '<1.8'"], "fail", {None}),
        (["checks: [isolation, data]"], "fail", {"1", None}),
        (["checks: [isolation/shared-path, data, protocol]"], "fail", {"1", None}),
        (["checks: [isolation, data]", "checks: protocol"], "known-bug", {"1", "2"}),
        ([ALL, f"{ALL}, at: second-mount"], "known-bug", {"2"}),
        ([ALL, "checks: claims"], "unexpected-pass", {"1"}),
        ([ALL, "checks: claims, sometimes: true"], "known-bug", {"1"}),
        (["checks: claims"], "fail", {None}),
    ],
)
def test_which_entries_explain_a_collision(entries, verdict, explained_by):
    result = collision(bugs(*entries)).result()
    assert (result.verdict, {finding.explained_by for finding in result.findings}) == (verdict, explained_by)


def test_expect_fixed_sets_an_entry_aside():
    assert collision(bugs(ALL), expect_fixed=("1",)).verdict == "fail"
    assert History(bugs(ALL), "steps: [run: web]", expect_fixed=("1",)).finish().verdict == "pass"


@pytest.mark.parametrize(
    ("entry", "outcome", "verdict"),
    [
        ("checks: claims", "unsupported", "unsupported"),
        ("checks: claims", "error", "fail"),
        ("checks: agents", "error", "error"),
        ("checks: agents", "finished", "known-bug"),
    ],
)
def test_the_first_verdict_that_fits_is_given(entry, outcome, verdict):
    history = History(bugs(entry), "steps: [gc: force]").begin()
    history.agent("client-1", "panicked")
    assert history.settle().end(outcome, "why").verdict == verdict


def test_an_error_is_no_unexpected_pass():
    result = History(bugs(ALL), "steps: [run: web]").play(1).end("error", "the disk is full").result()
    assert (result.verdict, result.reason, result.not_seen) == ("error", "the disk is full", ())


@pytest.mark.parametrize(
    ("entry", "due"),
    [
        ("client: '>=1.7'", True),
        ("client: '>=1.7', sometimes: true", False),
        ("client: '<1.8'", False),
        ("client: '>=1.8'", False),
        ("client: '<1.8', at: before", True),
        ("client: '<1.8', at: between", False),
        ("client: '>=1.8', server: '<1.8', at: between", True),
        ("at: dropped", False),
        ("from: '<1.8', to: '>=1.8', order: client-first", True),
        ("order: server-first", False),
        ("cli: '==1.4.9'", True),
        ("cli: '>=1.8'", False),
    ],
)
def test_an_entry_is_due_at_its_step_or_else_through_the_whole_case(entry, due):
    steps = """
        steps: [{run: web, id: before}, {cli: status, version: 1.4.9}]
        mixed: [{stop: web, id: between}, {gc: force, id: dropped, when: {client: "<1.8"}}]
    """
    result = History(bugs(f"checks: mounts, {entry}"), steps, **UPGRADE).finish().result()
    assert (result.verdict, [bug.id for bug in result.not_seen]) == (
        ("unexpected-pass", ["1"]) if due else ("pass", [])
    )


@pytest.mark.parametrize(("steps_before", "verdict"), [(0, "known-bug"), (2, "fail")])
def test_what_counts_is_the_version_under_which_a_finding_first_showed(steps_before, verdict):
    history = History(bugs("checks: mounts, client: '<1.8'"), "steps: [gc: force]\nmixed: [gc: force]", **UPGRADE)
    history.play(steps_before).begin().mount("staging/data/rw")
    assert (history.finish().verdict, len(history.result().findings)) == (verdict, 1)


@pytest.mark.parametrize(("node", "verdict"), [("client-2", "known-bug"), ("client-1", "fail")])
def test_client_means_the_node_concerned(node, verdict):
    steps = "cluster: {clients: 2}\nsteps: [upgrade: client-1, gc: force]"
    history = History(bugs("checks: mounts, client: '<1.8'"), steps, versions=("1.7.7", "1.9.7"))
    history.play(1).begin().mount("staging/data/rw", node=node)
    assert history.finish().verdict == verdict


@pytest.mark.parametrize(("at", "verdict"), [("first", "fail"), ("second", "known-bug"), ("third", "fail")])
def test_an_entry_with_no_recogniser_explains_only_its_step(at, verdict):
    steps = "steps: [{gc: force, id: first}, {gc: force, id: second}, {gc: force, id: third}]"
    history = History(bugs(f"checks: mounts, at: {at}"), steps).play(1).begin()
    history.mount("staging/data/rw")
    assert history.finish().verdict == verdict


@pytest.mark.parametrize(
    "asks",
    ["cli: status, expect: {contains: a}", "api: GET /v1/nodes, expect: {status: 404}", "expect_claims: {data: 1}"],
)
def test_an_entry_at_a_step_that_only_asks_explains_no_later_steps_expectation(asks):
    steps = f"steps: [{{{asks}, id: known}}, {{cli: version, expect: {{contains: b}}}}]"
    result = History(bugs("checks: expectation, at: known"), steps).finish().result()
    assert (result.verdict, [finding.explained_by for finding in result.findings]) == ("fail", ["1", None])


@pytest.mark.parametrize(("subject", "verdict"), [("[team-a/data, team-b/data]", "known-bug"), ("team-b/data", "fail")])
def test_an_entry_with_a_subject_explains_no_finding_about_another(subject, verdict):
    assert collision(bugs(f"{ALL}, subject: {subject}")).verdict == verdict


def test_an_entry_that_is_not_pinned_explains_one_step_and_what_follows_for_its_subject():
    volumes = "volumes: {data: {}, other: {}}"
    history = History(bugs("checks: mounts"), volumes, "steps: [gc: force, gc: force]").begin()
    history.mount("staging/data/rw")
    history.settle().begin().mount("staging/other/rw", "other")
    assert [each.explained_by for each in history.finish().result().findings] == ["1", None]


def judged_again(history, *, as_earlier=False, **header):
    def stored(record):
        if as_earlier and isinstance(record, NomadSeen):
            return NomadSeen(view=record.view.model_copy(update={"leader": None}))
        return record

    first, *rest = map(stored, history.records)
    return result_of(judge_history([first.model_copy(update=header), *rest]), "example/1")


def test_in_an_earlier_releases_history_an_entry_explains_what_follows_its_step():
    history = History(bugs("checks: mounts, at: first"), "steps: [{gc: force, id: first}, gc: force]").play(1).begin()
    history.mount("staging/data/rw")
    assert (history.finish().verdict, judged_again(history, as_earlier=True).verdict) == ("fail", "known-bug")


def test_a_listed_bug_does_not_explain_what_its_recogniser_refuses_unless_the_history_is_of_format_1():
    story = Story(extra="known_bugs: [id: 25813]")
    story.run("a")
    story.restart().unmount("staging")
    story.observe().end()
    assert [(each.bug, each.explained_by) for each in story.result().findings] == [(None, None)]
    assert judged_again(story, as_earlier=True, journals_faults=True).verdict == "fail"
    assert judged_again(story, as_earlier=True, journals_faults=False).verdict == "known-bug"


@pytest.mark.parametrize(
    ("entry", "version", "verdict", "regression"),
    [
        ("", "1.7.7", "fail", False),
        ("id: 18741", "1.7.7", "known-bug", False),
        ("id: 18741", "1.9.7", "fail", True),
        ("{id: 18741, client: '>=1.8'}", "1.9.7", "known-bug", False),
    ],
)
def test_a_bug_is_named_whatever_the_scenario_lists_and_outside_its_range_is_a_regression(
    entry, version, verdict, regression
):
    result = collision(f"known_bugs: [{entry}]", versions=(version,)).result()
    assert (result.verdict, {(each.bug, each.regression) for each in result.findings}) == (
        verdict,
        {("18741", regression)},
    )


@pytest.mark.parametrize(
    ("version", "expect_fixed", "verdict"),
    [("1.7.7", (), "known-bug"), ("1.9.7", (), "fail"), ("1.7.7", ("18741",), "fail")],
)
def test_at_a_point_of_a_sweep_a_bug_within_its_range_needs_no_entry(version, expect_fixed, verdict):
    history = collision(versions=(version,))
    plan = history.plan.model_copy(update={"point": Point(name="after-step-1", text="after step 1", step=1)})
    assert judged_again(history, plan=plan, expect_fixed=expect_fixed).verdict == verdict
