from itertools import product

import pytest

from mountproof.scenario.rules import rule_names
from tests.report.made_up import NEW, OLD, case, found, qualify

ORDERS = ("client-first", "server-first")


def changes(qualification):
    return [(item.section, item.name) for item in qualification.items]


def upgrade(*, old=(), new=(), client_first=(), server_first=(), scenario="example"):
    """The six cases of an upgrade scenario, by what each finds."""
    return [
        *(case((OLD, OLD), *old, order=order, scenario=scenario) for order in ORDERS),
        *(case((NEW, NEW), *new, order=order, scenario=scenario) for order in ORDERS),
        case((OLD, NEW), *client_first, order="client-first", scenario=scenario),
        case((OLD, NEW), *server_first, order="server-first", scenario=scenario),
    ]


@pytest.mark.parametrize(
    ("old", "new", "expected", "status"),
    [
        (case(OLD), case(NEW), [], 0),
        (case(OLD), case(NEW, "1"), [("brings", "1")], 1),
        (case(OLD, "1"), case(NEW), [("fixes", "1")], 0),
        (case(OLD, "1"), case(NEW, "1"), [("stays", "1")], 0),
        (case(OLD), case(NEW, found()), [("new-failure", "example")], 1),
        (case(OLD, found()), case(NEW, found()), [("fails-on-both", "example")], 1),
        (case(OLD, found()), case(NEW), [("fixes", "example")], 0),
        (case(OLD, found()), case(NEW, "1"), [("brings", "1"), ("undecided", "example")], 1),
        (
            case(OLD, found()),
            case(NEW, found(), found(subject="b")),
            [("new-failure", "example"), ("fails-on-both", "example")],
            1,
        ),
        (case(OLD, "1"), case(NEW, found()), [("new-failure", "example"), ("undecided", "1")], 1),
        (case(OLD, "1"), case(NEW, "2"), [("brings", "2"), ("undecided", "1")], 1),
        (case(OLD, "1"), case(NEW, found("2", "data/lost")), [("brings", "2"), ("fixes", "1")], 1),
        (case(OLD, "1"), case(NEW, verdict="error"), [("undecided", "1")], 3),
        (case(OLD, verdict="error"), case(NEW, "1"), [("undecided", "1")], 3),
        (case(OLD, verdict="error"), case(NEW), [], 3),
        (case(OLD, verdict="error"), case(NEW, found()), [("new-failure", "example")], 1),
        (case(OLD), case(NEW, "1", verdict="error"), [("brings", "1")], 1),
        (case(OLD, found()), case(NEW, found(), reason="the disk is full"), [("fails-on-both", "example")], 1),
        (case(OLD, "1"), case(NEW, "1", reason="the disk is full"), [("stays", "1")], 3),
        (case(OLD, "1"), case(NEW, verdict="unsupported"), [("undecided", "1")], 3),
        (case(OLD, verdict="unsupported"), case(NEW), [], 0),
        (case(OLD, verdict="skip"), case(NEW, "1"), [("brings", "1")], 1),
        (case(OLD, verdict="skip"), case(NEW), [], 0),
        (case(OLD, "1"), case(NEW, verdict="skip"), [("undecided", "1")], 2),
        (case(OLD, "1"), case(NEW, not_seen=["1"]), [("fixes", "1")], 0),
        (case(OLD, not_seen=["1"]), case(NEW, "1"), [("brings", "1")], 1),
        (case(OLD), case(NEW, not_seen=["1"]), [("not-seen", "1")], 0),
    ],
)
def test_one_scenario_on_two_builds(old, new, expected, status):
    qualification = qualify(old, new)
    assert (changes(qualification), qualification.exit_status) == (expected, status)


def test_a_case_that_did_not_finish_never_reads_as_a_fix_or_a_success():
    findings = [(), ("1",), (found(),)]
    for old, new, verdict in product(findings, findings, ["error", "unsupported", None]):
        if verdict:
            qualification = qualify(case(OLD, *old), case(NEW, *new, verdict=verdict))
        else:
            qualification = qualify(case(OLD, *old), lost=[case(NEW)])
        assert not qualification.having("fixes")
        assert qualification.exit_status in (1, 3)


def test_a_bug_is_not_fixed_because_an_agent_died_before_it_could_show():
    died = found("2", "agents/died")
    qualification = qualify(case(OLD, "1", died, reason="it died"), case(NEW, died, reason="it died"))
    assert changes(qualification) == [("undecided", "1"), ("stays", "2")]


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        (case(OLD, verdict="skip"), case(NEW, "1"), "the scenario is skipped on 1.7.7"),
        (case(OLD, "1"), case(NEW, not_seen=["1"]), "confirm the fix"),
        (case(OLD, not_seen=["1"]), case(NEW, "1"), "the catalogue lists it for 1.7.7 too"),
        (case(OLD, "1"), case(NEW, verdict="error"), "the scenario did not run to its end on 1.9.7"),
    ],
)
def test_what_is_less_than_certain_says_so(old, new, note):
    assert note in qualify(old, new).items[0].notes[0]


def test_a_bug_that_shows_only_sometimes_is_neither_fixed_nor_brought_by_luck():
    for old, new in [(case(OLD, "1"), case(NEW)), (case(OLD), case(NEW, "1"))]:
        assert changes(qualify(old, new, sometimes=[(old, "1"), (new, "1")])) == [("stays", "1")]
    old, new = case(OLD), case(NEW, "1")
    assert changes(qualify(old, new, sometimes=[(new, "1")])) == [("brings", "1")]
    old, new = case(OLD), case(NEW)
    assert changes(qualify(old, new, sometimes=[(new, "1")])) == [("not-seen", "1")]


def test_a_bug_that_takes_both_versions_is_brought_and_makes_the_other_order_safer():
    qualification = qualify(*upgrade(client_first=["1"]))
    (item,), (orders,) = qualification.items, qualification.orders
    assert (item.change, item.lasting, item.cases) == ("brings", False, ("example/1.7.7-to-1.9.7-client-first",))
    assert (orders.safer, orders.only) == ("server-first", {"client-first": ("1 in example",)})
    assert qualification.exit_status == 1


def test_a_bug_of_the_old_release_that_shows_during_the_upgrade_is_not_brought():
    qualification = qualify(*upgrade(old=["1"], server_first=["1"]))
    assert changes(qualification) == [("fixes", "1")]
    assert "during the upgrade" in qualification.items[0].notes[0]
    assert (qualification.orders[0].safer, qualification.exit_status) == ("client-first", 0)


def test_a_failure_that_only_the_upgrade_shows_is_new():
    assert changes(qualify(*upgrade(server_first=[found()]))) == [("new-failure", "example")]


def test_no_order_is_safer_when_both_are_alike_or_each_has_its_own_trouble():
    (alike,) = qualify(*upgrade(client_first=["1"], server_first=["1"])).orders
    (own,) = qualify(*upgrade(client_first=["1"]), *upgrade(server_first=["2"], scenario="other")).orders
    assert (alike.safer, alike.only, alike.compared) == (None, {}, 1)
    assert (own.safer, len(own.only), own.compared) == (None, 2, 2)


def test_an_order_that_did_not_finish_is_not_the_safer_one():
    *rest, last = upgrade(scenario="other")
    (orders,) = qualify(*upgrade(client_first=["1"]), *rest, lost=[last]).orders
    assert (orders.safer, orders.unfinished) == (None, 1)


def test_luck_does_not_make_an_order_safer():
    cases = upgrade(old=["1"], client_first=["1"])
    assert qualify(*cases, sometimes=[(each, "1") for each in cases]).orders[0].safer is None


def test_each_origin_is_compared_by_itself():
    qualification = qualify(
        case("1.8.4", "1"), case(OLD), case("1.9.0"), case(NEW, "1"), origins=(OLD, "1.8.4", "1.9.0")
    )
    assert [(item.change, item.origins) for item in qualification.items] == [
        ("brings", (OLD, "1.9.0")),
        ("stays", ("1.8.4",)),
    ]


def test_a_bug_with_two_scenarios_is_one_item_unless_only_one_is_mended():
    first = [case(OLD, "1"), case(NEW)]
    (item,) = qualify(*first, case(OLD, "1", scenario="other"), case(NEW, scenario="other")).items
    assert (item.scenarios, item.notes) == (("example", "other"), ())
    fixed, stays = qualify(*first, case(OLD, "1", scenario="other"), case(NEW, "1", scenario="other")).items
    assert (fixed.notes, stays.scenarios) == (("only in part: see also other",), ("other",))


def test_brought_bugs_are_ranked_by_harm_whatever_their_names():
    worst_first = {
        "z": ["data/lost"],
        "y": ["mounts/staging-missing", "protocol/unpublish-before-unstage"],
        "9": ["mounts/missing"],
        "0a": ["mounts/missing"],
        "w": ["claims/leaked", "expectation/job", "expectation/claims"],
        "3": ["protocol/one-call-in-flight"],
        "2": ["expectation/job"],
    }
    cases = [
        case(OLD, scenario="new-feature", verdict="skip"),
        case(NEW, found("1", "data/lost"), scenario="new-feature"),
    ]
    cases += upgrade(client_first=[found("0", "mounts/missing")])
    for name, rules in sorted(worst_first.items()):
        cases += [case(OLD, scenario=name), case(NEW, *(found(name, rule) for rule in rules), scenario=name)]
    assert [item.bug for item in qualify(*cases).items] == ["z", "y", "9", "0a", "0", "w", "3", "2", "1"]


def test_only_what_was_asked_for_has_the_least_harm():
    for check, rules in rule_names().items():
        for rule in rules:
            is_about_a_request = check in ("expectation", "delivery") and rule != "task-mount"
            is_about_a_request |= rule == "wrong-mode"
            assert (found(rule=f"{check}/{rule}").harm == "expectation") == is_about_a_request
