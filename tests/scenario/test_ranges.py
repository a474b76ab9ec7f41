import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from mountproof.scenario.ranges import Affected, Condition, Running, in_range

releases = st.builds("{}.{}.{}".format, st.integers(1, 2), st.sampled_from([0, 1, 9, 10]), st.integers(0, 2))
builds = st.builds(str.__add__, releases, st.sampled_from(["", "-dev", "-beta.1", "-rc.2", "+ent", "-beta.1+ent"]))


@given(builds, builds)
def test_every_build_is_on_exactly_one_side_of_a_bound(build, bound):
    assert in_range(build, f"<{bound}") != in_range(build, f">={bound}")
    assert in_range(build, f"<={bound}") != in_range(build, f">{bound}")
    assert in_range(build, f"=={bound}") != in_range(build, f"!={bound}")


@given(releases, st.sampled_from(["<", "<=", ">", ">=", "==", "!=", "~="]), releases)
def test_plain_releases_match_as_pep_440_says(release, sign, bound):
    assert in_range(release, sign + bound) == (release in SpecifierSet(sign + bound))


@given(builds, releases)
def test_one_fix_is_an_upper_bound_and_since_a_lower_one(build, bound):
    assert in_range(build, Affected(fixed_in=bound)) == in_range(build, f"<{bound}")
    assert in_range(build, Affected(since=bound)) == in_range(build, f">={bound}")


@pytest.mark.parametrize(
    ("wanted", "inside", "outside"),
    [
        (">=1.8", "1.8.0 1.8.0-dev 1.8.0+ent 1.10.0 2.0.5 1.9.0-beta.1", "1.7.15+ent 1.8.0-beta.1 1.8.0-rc.1"),
        (">=1.7.8+ent", "1.7.8 1.7.8+ent", "1.7.7+ent"),
        (">=1.6, <1.10", "1.6.0 1.9.7 1.10.0-beta.1", "1.1.0 1.10.0-dev"),
        ("==1.7.*", "1.7.0 1.7.8+ent", "1.8.0 1.70.0"),
        ("!=1.7.*", "1.8.0", "1.7.7"),
        (("<1.5", "==1.9.7"), "1.4.9 1.9.7", "1.5.0 1.9.6"),
        (
            Affected(fixed_in=["1.6.11", "1.7.8", "1.8.0"]),
            "1.3.14 1.5.17 1.6.10 1.7.0 1.7.7 1.8.0-beta.1",
            "1.6.11+ent 1.6.15 1.7.8 1.8.0-dev 1.9.0-beta.1 1.11.3",
        ),
        (Affected(since="1.5.0", fixed_in=["1.9.2", "1.7.8"]), "1.5.0 1.8.9 1.9.1", "1.4.9 1.7.8 1.9.2 1.10.0"),
    ],
)
def test_ranges(wanted, inside, outside):
    assert [each for each in (inside + " " + outside).split() if in_range(each, wanted)] == inside.split()


@pytest.mark.parametrize(
    ("condition", "on_every_node", "on_some_node"),
    [
        ({}, True, True),
        ({"client": ">=1.8"}, False, True),
        ({"server": ">=1.8"}, False, False),
        ({"from": "<1.8", "to": ">=1.9", "order": "client-first"}, True, True),
        ({"from": "<1.8", "to": ">=1.10"}, False, False),
        ({"server": "<1.8", "order": "server-first"}, False, False),
    ],
)
def test_all_parts_of_a_condition_must_hold(condition, on_every_node, on_some_node):
    running = Running(clients=("1.7.7", "1.9.7"), servers=("1.7.7",), hop=("1.7.7", "1.9.7"), order="client-first")
    parsed = Condition.model_validate(condition)
    assert (parsed.holds(running), parsed.holds(running, any)) == (on_every_node, on_some_node)
