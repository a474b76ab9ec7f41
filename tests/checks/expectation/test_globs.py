import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mountproof.checks.expectation.assertions import matches, unmatched


@given(st.data(), st.text("ab/[]!?.\\^- ", max_size=8))
def test_a_star_is_the_only_wildcard_and_stops_at_a_slash(data, path):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(path))] * 2)))
    assert matches(path, path)
    assert matches(f"{path[:start]}*{path[end:]}", path) == ("/" not in path[start:end])


@pytest.mark.parametrize(("glob", "path"), [("data[0]", "data0"), ("dat?", "data"), ("**", "a/b"), ("Data", "data")])
def test_what_a_shell_or_a_mac_would_match(glob, path):
    assert not matches(glob, path)


@given(
    st.lists(st.sampled_from(["*", "a*", "*b", "ab"]), max_size=4),
    st.lists(st.sampled_from(["a", "b", "ab"]), max_size=4),
)
def test_nothing_is_left_over_exactly_when_some_pairing_is_one_to_one(globs, paths):
    patterns = [glob.replace("*", ".*") for glob in globs]
    paired = len(globs) == len(paths) and any(all(map(re.fullmatch, patterns, each)) for each in permutations(paths))
    missing, extra = unmatched(globs, paths)
    assert (not missing and not extra) == paired
    assert len(globs) - len(missing) == len(paths) - len(extra)


def test_a_wide_glob_does_not_take_the_path_of_a_narrow_one():
    assert unmatched(["*", "a"], ["a", "b"]) == ([], [])
    assert unmatched(["*", "c"], ["a", "a"]) == (["c"], ["a"])
