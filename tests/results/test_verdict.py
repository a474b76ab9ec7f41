import pytest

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


@pytest.mark.parametrize(("at", "verdict"), [("first", "known-bug"), ("second", "known-bug"), ("third", "fail")])
def test_an_entry_explains_nothing_before_its_step(at, verdict):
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
