from itertools import pairwise

import pytest

from mountproof.versions import parse_version


def test_versions_are_ordered_by_number_with_prereleases_just_below_their_release():
    ascending = ["1.1", "1.7.99", "1.8.0-beta.1", "1.8.0-beta.2", "1.8.0-rc1", "1.8.0", "1.9.7", "1.10", "2.0.5"]
    assert all(lower < higher for lower, higher in pairwise(map(parse_version, ascending)))


@pytest.mark.parametrize("text", ["1.8", "v1.8.0", "1.8.0-dev", "1.8.0+ent", "1.8.0-dev+ent", "1.8.0+ent.fips1402"])
def test_dev_and_enterprise_builds_count_as_their_release(text):
    assert parse_version(text) == parse_version("1.8.0")


@pytest.mark.parametrize("text", ["", "latest", "1.8.x", "1.8.0.1", "1..8", "1.8.0-nightly", "\u0661.8"])
def test_other_text_is_no_version(text):
    with pytest.raises(ValueError, match="not a Nomad version"):
        parse_version(text)
