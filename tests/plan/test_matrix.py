import pytest

from mountproof.plan.matrix import Selection, Target, skew_warnings, slots
from tests.histories import scenario

PLAIN, UPGRADE, OWN_ORDER = "steps: [run: web]", "mixed: [run: web]", "steps: [upgrade: client-1]"


def targets(versions):
    return tuple(Target(each, each, each) for each in versions.split())


def path(versions, **options):
    return Selection(paths=(targets(versions),), **options)


@pytest.mark.parametrize(
    ("text", "selection", "cases"),
    [
        (PLAIN, path("1.7.7 1.9.7"), ["--nomad 1.7.7", "--nomad 1.9.7"]),
        (PLAIN, path("1.7.7 1.7.7"), ["--nomad 1.7.7"]),
        (PLAIN, path("1.6.3 1.7.7 1.9.7"), ["--nomad 1.6.3", "--nomad 1.7.7", "--nomad 1.9.7"]),
        (PLAIN, Selection(skewed=targets("1.9.7 1.7.7")), ["--server 1.9.7 --client 1.7.7"]),
        (
            UPGRADE,
            path("1.9.7 1.7.7"),
            ["--from 1.9.7 --to 1.7.7 --order client-first", "--from 1.9.7 --to 1.7.7 --order server-first"],
        ),
        (UPGRADE, path("1.7.7 1.7.7", orders=("server-first",)), ["--nomad 1.7.7 --order server-first"]),
        (
            UPGRADE,
            path("1.6.3 1.7.7 1.9.7", orders=("interleaved",)),
            ["--from 1.6.3 --via 1.7.7 --to 1.9.7 --order interleaved"],
        ),
        (OWN_ORDER, path("1.7.7 1.9.7"), ["--from 1.7.7 --to 1.9.7"]),
    ],
)
def test_the_cases_of_a_selection(text, selection, cases):
    made = list(slots(scenario(text), selection))
    assert [" ".join(slot.flags()) for slot in made] == cases
    assert not any(slot.skip for slot in made)


def test_two_builds_with_one_version_are_two_cases_and_two_names_of_one_build_are_one():
    builds = (Target("a", "1.8.0-dev", "parent"), Target("b", "1.8.0-dev", "patch"), Target("c", "1.8.0-dev", "patch"))
    made = slots(scenario(PLAIN), Selection(paths=(builds,)))
    assert [slot.targets[0].identity for slot in made] == ["parent", "patch"]


@pytest.mark.parametrize(
    ("text", "requires", "selection", "skipped"),
    [
        (UPGRADE, "", Selection(skewed=targets("1.9.7 1.7.7")), [True]),
        (OWN_ORDER, "", Selection(skewed=targets("1.9.7 1.7.7")), [True]),
        (PLAIN, "client: '>=1.8'", path("1.7.7 1.9.7"), [True, False]),
        (PLAIN, "client: '>=1.8'", Selection(skewed=targets("1.9.7 1.7.7")), [True]),
        (PLAIN, "server: '>=1.8'", Selection(skewed=targets("1.9.7 1.7.7")), [False]),
        (UPGRADE, "client: '>=1.8'", path("1.7.7 1.9.7"), [True, True]),
        (UPGRADE, "client: '!=1.7.7'", path("1.6.3 1.7.7 1.9.7"), [True, True]),
        (UPGRADE, "from: '<1.8', to: '>=1.8'", path("1.7.7 1.9.7"), [False, False]),
        (UPGRADE, "order: server-first", path("1.7.7 1.9.7"), [True, False]),
    ],
)
def test_what_is_skipped(text, requires, selection, skipped):
    assert [bool(slot.skip) for slot in slots(scenario(text, f"requires: {{{requires}}}"), selection)] == skipped


@pytest.mark.parametrize(
    ("selection", "word"),
    [
        (path("1.7.7 1.9.7 1.11.3"), None),
        (path("1.11.3 2.0.5"), None),
        (path("1.8.0-beta.1 1.8.0-dev"), None),
        (Selection(skewed=targets("1.9.7 1.7.7")), None),
        (path("1.10.5 2.0.0-rc.1"), None),
        (path("1.11.3 2.1.0"), None),
        (path("2.4.0 3.1.0"), None),
        (path("1.6.3 1.9.7"), "skew"),
        (path("1.9.7 2.0.5"), "skew"),
        (path("1.10.5 2.1.0"), "skew"),
        (Selection(skewed=targets("2.0.5+fips1403 1.7.7")), "skew"),
        (path("1.11.3 3.0.0"), "skew"),
        (Selection(skewed=targets("1.11.3 1.7.7")), "skew"),
        (path("1.10.0 1.9.7"), "downgrade"),
    ],
)
def test_what_nomad_does_not_support_gets_a_warning(selection, word):
    assert [word in warning for warning in skew_warnings(selection)] == [True] * bool(word)
